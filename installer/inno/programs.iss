// Runs and stops the installed programs.

const
  PROCESS_TERMINATE = $0001;
  PROCESS_QUERY_LIMITED_INFORMATION = $1000;
  SYNCHRONIZE = $100000;
  LongestPath = 32767;
  ExitTimeoutMs = 10000;

type
  TProcessIds = array[0..8191] of DWORD;

function EnumProcesses(var Ids: TProcessIds; Size: DWORD; var Used: DWORD): BOOL;
  external 'K32EnumProcesses@kernel32.dll stdcall';
function OpenProcess(Access: DWORD; Inherit: BOOL; Id: DWORD): THandle;
  external 'OpenProcess@kernel32.dll stdcall';
function QueryFullProcessImageName(Process: THandle; Flags: DWORD; Name: String; var Size: DWORD): BOOL;
  external 'QueryFullProcessImageNameW@kernel32.dll stdcall';
function WaitForSingleObject(Handle: THandle; TimeoutMs: DWORD): DWORD;
  external 'WaitForSingleObject@kernel32.dll stdcall';
function TerminateProcess(Process: THandle; ExitCode: DWORD): BOOL;
  external 'TerminateProcess@kernel32.dll stdcall';
function CloseHandle(Handle: THandle): BOOL;
  external 'CloseHandle@kernel32.dll stdcall';
function SetEnvironmentVariable(Name, Value: String): BOOL;
  external 'SetEnvironmentVariableW@kernel32.dll stdcall';

function CommandLineProgram: String;
begin
  Result := ExpandConstant('{app}\tray-monitor.exe');
end;

// Logged, and shown unless nobody is there to close it.
procedure Warn(const Message: String; Silent: Boolean);
begin
  if Silent then Log(Message) else SuppressibleMsgBox(Message, mbError, MB_OK, IDOK);
end;

var
  CommandOutput: String;

procedure KeepOutput(const Line: String; const Error, FirstLine: Boolean);
begin
  Log(Line);
  CommandOutput := CommandOutput + Line + #13#10;
end;

// Runs tray-monitor.exe without a window. Output is what it printed, or why it did not start.
function RunCommand(const Arguments: String; var Output: String): Boolean;
var
  Code: Integer;
  UsersLanguage: String;
begin
  Log('tray-monitor ' + Arguments);
  CommandOutput := '';
  // Its output is quoted in Setup's messages. The app, which Setup may start later, must not inherit the language.
  UsersLanguage := GetEnv('LANGUAGE');
  SetEnvironmentVariable('LANGUAGE', ActiveLanguage);
  Result := ExecAndLogOutput(CommandLineProgram, Arguments, '', SW_HIDE, ewWaitUntilTerminated, Code, @KeepOutput);
  SetEnvironmentVariable('LANGUAGE', UsersLanguage);
  if Result then Output := Trim(CommandOutput) else Output := CommandLineProgram + ': ' + SysErrorMessage(Code);
  Result := Result and (Code = 0);
end;

function IsOurs(Process: THandle): Boolean;
var
  Path: String;
  Size: DWORD;
begin
  Size := LongestPath;
  SetLength(Path, Size);
  Result := QueryFullProcessImageName(Process, 0, Path, Size);
  if not Result then Exit;
  // Short names, because a program can be started by either spelling.
  Path := GetShortName(Copy(Path, 1, Size));
  Result := SameText(Path, GetShortName(CommandLineProgram))
    or SameText(Path, GetShortName(ExpandConstant('{app}\TrayMonitor.exe')));
end;

// Counts the processes of this installation that are left after a wait for each. With Force they are ended first.
function ProgramsLeft(TimeoutMs: DWORD; Force: Boolean): Integer;
var
  Ids: TProcessIds;
  Used, Access: DWORD;
  Process: THandle;
  Index: Integer;
begin
  Result := 0;
  Access := PROCESS_QUERY_LIMITED_INFORMATION or SYNCHRONIZE;
  if not EnumProcesses(Ids, SizeOf(Ids), Used) then Exit;
  for Index := 0 to Used div 4 - 1 do
  begin
    Process := 0;
    if Force then Process := OpenProcess(Access or PROCESS_TERMINATE, False, Ids[Index]);
    // One that may not be ended still counts.
    if Process = 0 then Process := OpenProcess(Access, False, Ids[Index]);
    if Process = 0 then Continue;
    if IsOurs(Process) then
    begin
      if Force then TerminateProcess(Process, 1);
      if WaitForSingleObject(Process, TimeoutMs) <> 0 then Result := Result + 1;
    end;
    CloseHandle(Process);
  end;
end;

function IsRunning: Boolean;
begin
  Result := ProgramsLeft(0, False) > 0;
end;

// Ending a hung app loses nothing: an event is on disk before its hook is answered.
function StopPrograms: Boolean;
var
  Output: String;
begin
  Result := not IsRunning;
  if Result then Exit;
  RunCommand('quit', Output);
  Result := ProgramsLeft(ExitTimeoutMs, False) = 0;
  if Result then Exit;
  Log('The app did not quit, so it is ended.');
  Result := ProgramsLeft(ExitTimeoutMs, True) = 0;
end;
