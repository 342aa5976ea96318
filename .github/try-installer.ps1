# Takes the installer in dist/ through its life on a throwaway Windows. It changes the profile that it runs in.
param([string[]] $Shells = @('pwsh'))

$ErrorActionPreference = 'Stop'
if (-not $env:CI) { throw 'This script is only for a machine that is thrown away afterwards.' }
[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)

$setup = (Get-Item "$PSScriptRoot/../dist/TrayMonitor-Setup-*.exe").FullName
$programs = "$env:LOCALAPPDATA\Programs\TrayMonitor"
$cli = "$programs\tray-monitor.exe"
$hooksFile = "$env:USERPROFILE\.cursor\hooks.json"
$ownHooks = '{"version": 1, "hooks": {"stop": [{"command": "my-chime"}]}}'

function Invoke-Silently($Program) {
    # Not -Wait, which would also wait for the app that an upgrade restarts.
    $process = [Diagnostics.Process]::Start($Program, '/VERYSILENT /SUPPRESSMSGBOXES')
    $process.WaitForExit()
    if ($process.ExitCode -ne 0) { throw "$Program exited with $($process.ExitCode)" }
}

function Wait-Until($What, $Condition) {
    $deadline = (Get-Date).AddSeconds(60)
    while (-not (& $Condition)) {
        if ((Get-Date) -gt $deadline) { throw "Never seen: $What" }
        Start-Sleep -Milliseconds 500
    }
    Write-Output "ok  $What"
}

function Get-Working {
    (& $cli status --json | ConvertFrom-Json).conversations | Where-Object state -EQ 'working' | ForEach-Object id
}

New-Item -Force -Path $hooksFile -Value $ownHooks | Out-Null
Invoke-Silently $setup
Start-Process "$programs\TrayMonitor.exe"

$command = (Get-Content -Raw $hooksFile | ConvertFrom-Json).hooks.beforeSubmitPrompt[0].command
foreach ($shell in $Shells) {
    $payload = @{ hook_event_name = 'beforeSubmitPrompt'; conversation_id = $shell; cursor_version = '3.25.6'; prompt = 'Go on' }
    $payload | ConvertTo-Json | Set-Content payload.json
    & $shell -NoProfile -NonInteractive -Command "Get-Content -Raw -Encoding UTF8 payload.json | & { `$input | $command }"
    Wait-Until "a prompt through $shell" { (Get-Working) -contains $shell }
}
Remove-Item payload.json

Invoke-Silently $setup
Wait-Until 'the app is back after an upgrade' { (Get-Working) -contains $Shells[0] }

Invoke-Silently "$programs\unins000.exe"
Wait-Until 'the program folder is gone' { -not (Test-Path $programs) }
Wait-Until 'the hooks file is as it was' { (Get-Content -Raw $hooksFile) -ceq $ownHooks }
