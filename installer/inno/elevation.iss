// Setup that was started as administrator starts itself again as the owner of the desktop. Otherwise hooks and data
// could land in the administrator's profile, or in files that only an administrator can open.

const
  TOKEN_QUERY = $0008;
  // Query, duplicate, assign primary, adjust default and adjust session id.
  TOKEN_START_PROCESS = $018B;
  TOKEN_DUPLICATE = $0002;
  TokenElevation = 20;
  SecurityImpersonation = 2;
  TokenPrimary = 1;
  Forever = $FFFFFFFF;
  HandedOverSwitch = '/HANDEDOVER=1';

type
  TStartupInfo = record
    Size: DWORD;
    Unused: array[1..16] of DWORD;
  end;
  TProcessInformation = record
    Process, Thread: THandle;
    ProcessId, ThreadId: DWORD;
  end;

function GetCurrentProcess: THandle;
  external 'GetCurrentProcess@kernel32.dll stdcall';
function GetExitCodeProcess(Process: THandle; var ExitCode: DWORD): BOOL;
  external 'GetExitCodeProcess@kernel32.dll stdcall';
procedure ExitProcess(ExitCode: DWORD);
  external 'ExitProcess@kernel32.dll stdcall';
function GetShellWindow: HWND;
  external 'GetShellWindow@user32.dll stdcall';
function GetWindowThreadProcessId(Window: HWND; var ProcessId: DWORD): DWORD;
  external 'GetWindowThreadProcessId@user32.dll stdcall';
function OpenProcessToken(Process: THandle; Access: DWORD; var Token: THandle): BOOL;
  external 'OpenProcessToken@advapi32.dll stdcall';
function GetTokenInformation(Token: THandle; Kind: Integer; var Value: DWORD; Size: DWORD; var Used: DWORD): BOOL;
  external 'GetTokenInformation@advapi32.dll stdcall';
function DuplicateTokenEx(Token: THandle; Access, Attributes: DWORD; Level, Kind: Integer; var Copy: THandle): BOOL;
  external 'DuplicateTokenEx@advapi32.dll stdcall';
function CreateProcessWithToken(Token: THandle; LogonFlags: DWORD; Application, CommandLine: String;
  Flags, Environment, Folder: DWORD; var Startup: TStartupInfo; var Started: TProcessInformation): BOOL;
  external 'CreateProcessWithTokenW@advapi32.dll stdcall';

function IsElevated(Process: THandle): Boolean;
var
  Token: THandle;
  Elevated, Used: DWORD;
begin
  Result := OpenProcessToken(Process, TOKEN_QUERY, Token);
  if not Result then Exit;
  Result := GetTokenInformation(Token, TokenElevation, Elevated, SizeOf(Elevated), Used);
  Result := Result and (Elevated <> 0);
  CloseHandle(Token);
end;

// Zero when there is no desktop, or when it is elevated too, as with User Account Control turned off.
function DesktopOwnerToken: THandle;
var
  ShellId: DWORD;
  Shell, Token, Primary: THandle;
begin
  Result := 0;
  if GetWindowThreadProcessId(GetShellWindow, ShellId) = 0 then Exit;
  Shell := OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, False, ShellId);
  if Shell = 0 then Exit;
  if not IsElevated(Shell) then
    if OpenProcessToken(Shell, TOKEN_DUPLICATE, Token) then
    begin
      if DuplicateTokenEx(Token, TOKEN_START_PROCESS, 0, SecurityImpersonation, TokenPrimary, Primary) then
        Result := Primary;
      CloseHandle(Token);
    end;
  CloseHandle(Shell);
end;

function HandOverCommand: String;
var
  Index: Integer;
begin
  Result := '"' + ExpandConstant('{srcexe}') + '" ' + HandedOverSwitch + ' /LANG=' + ActiveLanguage;
  for Index := 1 to ParamCount do
    // This process holds the log open. The second one logs to its own temporary folder.
    if (Pos('/LOG=', Uppercase(ParamStr(Index))) <> 1) and (Pos('/SL5=', ParamStr(Index)) <> 1) then
      Result := Result + ' "' + ParamStr(Index) + '"';
end;

// Returns only if that could not be done. Otherwise this process ends with the other's exit code.
procedure HandOverToDesktopOwner;
var
  Token: THandle;
  Startup: TStartupInfo;
  Started: TProcessInformation;
  ExitCode: DWORD;
begin
  if ExpandConstant('{param:HANDEDOVER}') <> '' then Exit;
  Token := DesktopOwnerToken;
  if Token = 0 then Exit;
  Startup.Size := SizeOf(Startup);
  if not CreateProcessWithToken(Token, 0, ExpandConstant('{srcexe}'), HandOverCommand, 0, 0, 0, Startup, Started) then
  begin
    Log('Could not start Setup as the owner of the desktop: ' + SysErrorMessage(DLLGetLastError));
    CloseHandle(Token);
    Exit;
  end;
  Log('Setup continues as the owner of the desktop, and logs to that user''s temporary folder.');
  WaitForSingleObject(Started.Process, Forever);
  GetExitCodeProcess(Started.Process, ExitCode);
  // Returning from InitializeSetup could only report failure, so its clean-up is done here.
  DelTree(ExpandConstant('{tmp}'), True, True, True);
  ExitProcess(ExitCode);
end;

// False if the user would rather start again.
function SettleElevation: Boolean;
var
  Message: String;
begin
  Result := True;
  if not IsElevated(GetCurrentProcess) then Exit;
  HandOverToDesktopOwner;
  Message := FmtMessage(CustomMessage('StillElevated'), [GetUserNameString]);
  if WizardSilent then
    Log(Message)
  else
    Result := SuppressibleMsgBox(Message, mbConfirmation, MB_OKCANCEL, IDOK) = IDOK;
end;
