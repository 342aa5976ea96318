; The Japanese and Korean texts are model-made translations. %n is a line break.

[CustomMessages]
en.HooksTask=Register hooks for the agents found
ja.HooksTask=見つかったエージェントにフックを登録する
ko.HooksTask=발견된 에이전트에 훅 등록

en.AutostartTask=Start with Windows
ja.AutostartTask=Windows の起動時に開始する
ko.AutostartTask=Windows 시작 시 실행

en.InstallIntro=Hooks let Cursor, Claude Code, Codex and Grok report to Tray Monitor. Your own hooks and settings stay as they are.
ja.InstallIntro=Cursor、Claude Code、Codex、Grok は、フックを通じて Tray Monitor に状態を伝えます。既存のフックと設定はそのまま残ります。
ko.InstallIntro=Cursor, Claude Code, Codex, Grok은 훅을 통해 Tray Monitor에 상태를 알립니다. 기존 훅과 설정은 그대로 유지됩니다.

en.UpgradeIntro=Your hooks, settings and history are kept. Tick the box only to register the hooks again, for example for a new agent.
ja.UpgradeIntro=フック、設定、履歴はそのまま引き継がれます。新しいエージェントを追加した場合など、フックを登録し直すときだけチェックしてください。
ko.UpgradeIntro=훅, 설정, 기록은 그대로 유지됩니다. 새 에이전트를 추가한 경우처럼 훅을 다시 등록할 때만 선택하세요.

en.StillElevated=Setup is running as administrator and could not switch to normal rights.%n%nTray Monitor and its hooks will be installed for the account "%1", and if Setup starts the app, it runs as administrator until you quit it.%n%nTo avoid this, cancel and start Setup with a double-click from your own account.
ja.StillElevated=セットアップは管理者として実行されており、通常の権限に切り替えられませんでした。%n%nTray Monitor とフックはアカウント「%1」にインストールされます。セットアップから起動したアプリは、終了するまで管理者として動作します。%n%nこれを避けるには、キャンセルして、ご自身のアカウントでセットアップをダブルクリックしてください。
ko.StillElevated=설치 프로그램이 관리자 권한으로 실행 중이며 일반 권한으로 전환하지 못했습니다.%n%nTray Monitor와 훅은 "%1" 계정에 설치되며, 설치 프로그램이 실행한 앱은 종료할 때까지 관리자 권한으로 동작합니다.%n%n이를 피하려면 취소한 뒤 본인 계정에서 설치 프로그램을 두 번 클릭하세요.

en.StillRunning=Tray Monitor is running and could not be stopped. Quit it from its tray menu, then try again.
ja.StillRunning=実行中の Tray Monitor を停止できませんでした。トレイのメニューから終了して、もう一度お試しください。
ko.StillRunning=실행 중인 Tray Monitor를 중지하지 못했습니다. 트레이 메뉴에서 종료한 뒤 다시 시도하세요.

en.HooksNotInstalled=Tray Monitor is installed, but not every agent's hooks could be registered. A file that was refused has not been changed.%n%n%1%n%nWhen that is corrected, run:%n"%2" hooks install
ja.HooksNotInstalled=Tray Monitor はインストールされましたが、一部のエージェントにフックを登録できませんでした。処理できなかったファイルは変更されていません。%n%n%1%n%n修正後、次のコマンドを実行してください:%n"%2" hooks install
ko.HooksNotInstalled=Tray Monitor는 설치되었지만 일부 에이전트에 훅을 등록하지 못했습니다. 처리하지 못한 파일은 변경되지 않았습니다.%n%n%1%n%n문제를 해결한 뒤 다음 명령을 실행하세요:%n"%2" hooks install

en.AutostartFailed=Tray Monitor could not be set to start with Windows. You can try again from its tray menu.%n%n%1
ja.AutostartFailed=Windows の起動時に開始するよう設定できませんでした。トレイのメニューから設定し直せます。%n%n%1
ko.AutostartFailed=Windows 시작 시 실행되도록 설정하지 못했습니다. 트레이 메뉴에서 다시 설정할 수 있습니다.%n%n%1

en.HooksNotRemoved=Not every hook entry could be removed.%n%n%1%n%nThe hook stays, so that the agent keeps working. Remove the entries that name tray-monitor-hook, then delete this folder:%n%2
ja.HooksNotRemoved=一部のフックの登録を削除できませんでした。%n%n%1%n%nエージェントが引き続き動作するよう、フック本体は残します。tray-monitor-hook を含む項目を削除してから、次のフォルダーを削除してください:%n%2
ko.HooksNotRemoved=일부 훅 항목을 제거하지 못했습니다.%n%n%1%n%n에이전트가 계속 동작하도록 훅 프로그램은 남겨 둡니다. tray-monitor-hook이 들어 있는 항목을 제거한 뒤 다음 폴더를 삭제하세요:%n%2

en.DeleteHistory=Delete your Tray Monitor history and settings too? This cannot be undone.%n%n%1
ja.DeleteHistory=Tray Monitor の履歴と設定も削除しますか? この操作は元に戻せません。%n%n%1
ko.DeleteHistory=Tray Monitor의 기록과 설정도 삭제할까요? 이 작업은 되돌릴 수 없습니다.%n%n%1
