from tray_monitor.cli.main import main

main()
