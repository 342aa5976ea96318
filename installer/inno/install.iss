// What Setup does before and after it copies the files.

var
  StoppedTheApp: Boolean;

function WasRunning: Boolean;
begin
  Result := StoppedTheApp;
end;

function IsUpgrade: Boolean;
begin
  Result := WizardForm.PrevAppDir <> '';
end;

// The chosen folder could be another program's, with an _internal of its own.
function HoldsOurProgram: Boolean;
begin
  Result := FileExists(CommandLineProgram);
end;

function InitializeSetup: Boolean;
begin
  Result := SettleElevation;
end;

procedure CurPageChanged(CurPageID: Integer);
begin
  // There is no "Ready" page, so this is the last one.
  if CurPageID = wpSelectTasks then
  begin
    WizardForm.NextButton.Caption := SetupMessage(msgButtonInstall);
    if IsUpgrade then WizardForm.SelectTasksLabel.Caption := CustomMessage('UpgradeKeeps');
  end
  else if CurPageID = wpSelectDir then
    WizardForm.NextButton.Caption := SetupMessage(msgButtonNext);
end;

function PrepareToInstall(var NeedsRestart: Boolean): String;
begin
  StoppedTheApp := StoppedTheApp or IsRunning;
  if StopPrograms then Result := '' else Result := CustomMessage('StillRunning');
end;

// A failure is reported, and the installation goes on.
procedure RunTask(const Task, Arguments, FailureMessage: String);
var
  Output: String;
begin
  if not WizardIsTaskSelected(Task) then Exit;
  if not RunCommand(Arguments, Output) then
    Warn(FmtMessage(CustomMessage(FailureMessage), [Output, CommandLineProgram]), WizardSilent);
end;

procedure CurStepChanged(CurStep: TSetupStep);
begin
  if CurStep <> ssPostInstall then Exit;
  RunTask('hooks', 'hooks install', 'HooksNotInstalled');
  RunTask('autostart', 'autostart on', 'AutostartFailed');
end;
