// Removes our entries from the Credential Manager: the target is "TrayMonitor" or ends in "@TrayMonitor".

type
  // The start of CREDENTIALW. Setup is a 32-bit program, so a pointer fits in a Longint.
  TCredential = record
    Flags, Kind: DWORD;
    Target: Longint;
  end;

function CredEnumerate(Filter, Flags: DWORD; var Count: DWORD; var List: Longint): BOOL;
  external 'CredEnumerateW@advapi32.dll stdcall uninstallonly';
function CredDelete(Target: String; Kind, Flags: DWORD): BOOL;
  external 'CredDeleteW@advapi32.dll stdcall uninstallonly';
procedure CredFree(List: Longint);
  external 'CredFree@advapi32.dll stdcall uninstallonly';
procedure ReadPointer(var Value: Longint; Address: Longint; Size: DWORD);
  external 'RtlMoveMemory@kernel32.dll stdcall uninstallonly';
procedure ReadCredential(var Value: TCredential; Address: Longint; Size: DWORD);
  external 'RtlMoveMemory@kernel32.dll stdcall uninstallonly';

procedure RemoveCredentials;
var
  Count: DWORD;
  List, Address, Index: Longint;
  Credential: TCredential;
  Target: String;
begin
  if not CredEnumerate(0, 0, Count, List) then Exit;
  for Index := 0 to Count - 1 do
  begin
    ReadPointer(Address, List + Index * SizeOf(Address), SizeOf(Address));
    ReadCredential(Credential, Address, SizeOf(Credential));
    Target := CastIntegerToString(Credential.Target);
    if WildcardMatch('@' + Target, '*@TrayMonitor') then CredDelete(Target, Credential.Kind, 0);
  end;
  CredFree(List);
end;
