; The Windows installer: for one user, with no administrator's rights. installer/windows_setup.py compiles it, and
; defines VERSION, BUNDLE, ICON, KILOBYTES and OUT.
!if /FileExists "${NSISDIR}/Stubs/lzma-amd64-unicode"
  Target amd64-unicode ; Debian's NSIS has it, and a 64-bit Wine needs it
!else
  Unicode true
!endif
!include LogicLib.nsh
!include MUI2.nsh

!define WINDOW "ContactScope window.exe"
!define COMMAND "contactscope.exe"
!define CLASSES "Software\Classes"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\ContactScope"

Name "ContactScope"
OutFile "${OUT}"
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\ContactScope"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
ManifestDPIAware true
SetCompressor lzma
BrandingText "ContactScope ${VERSION}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOW}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "ContactScope will be removed. Your projects, results, settings and downloads stay."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that is running cannot be opened for writing.
!macro WaitUntilClosed PROGRAM
  ${While} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "ContactScope is running. Save your work and close it." /SD IDCANCEL IDCANCEL`
      Abort "ContactScope is running."
    ${EndIf}
  ${EndWhile}
!macroend

; Only what was installed is deleted: the folder may hold the user's own files too.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\${WINDOW}"
  Delete "$INSTDIR\${COMMAND}"
  Delete "$INSTDIR\LICENCES.txt"
!macroend

!macro AddFileType TYPE TITLE
  WriteRegStr HKCU "${CLASSES}\${TYPE}" "" "${TITLE}"
  WriteRegStr HKCU "${CLASSES}\${TYPE}\DefaultIcon" "" '"$INSTDIR\${WINDOW}",0'
  WriteRegStr HKCU "${CLASSES}\${TYPE}\shell\open" FriendlyAppName "ContactScope"
  WriteRegStr HKCU "${CLASSES}\${TYPE}\shell\open\command" "" '"$INSTDIR\${WINDOW}" "%1"'
!macroend

; These go under "Open with", so a program that already opens them still does.
!macro Offer SUFFIX
  WriteRegStr HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" ContactScope.File ""
!macroend

!macro Withdraw SUFFIX
  DeleteRegValue HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" ContactScope.File
  DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}"
!macroend

!macro ForEachSuffix ACTION
  !insertmacro ${ACTION} .fasta
  !insertmacro ${ACTION} .fa
  !insertmacro ${ACTION} .faa
  !insertmacro ${ACTION} .a3m
!macroend

!macro TellExplorer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section Install
  ${If} ${FileExists} "$INSTDIR\_internal\*"
  ${AndIfNot} ${FileExists} "$INSTDIR\${COMMAND}"
    MessageBox MB_OK "Another program is installed in $INSTDIR. Choose another folder." /SD IDOK
    Abort "Another program is installed in $INSTDIR."
  ${EndIf}
  !insertmacro RemoveProgram ; an earlier release's libraries must not mix with these
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}/*"
  WriteUninstaller "$INSTDIR\Uninstall ContactScope.exe"
  SetOutPath "$DOCUMENTS" ; where the shortcut starts, and so where the window first offers to save
  CreateShortcut "$SMPROGRAMS\ContactScope.lnk" "$INSTDIR\${WINDOW}"

  !insertmacro AddFileType ContactScope.File "Protein sequences"
  !insertmacro ForEachSuffix Offer
  !insertmacro AddFileType ContactScope.Project "ContactScope project"
  WriteRegStr HKCU "${CLASSES}\.contactscope" "" ContactScope.Project
  !insertmacro TellExplorer

  WriteRegStr HKCU "${ENTRY}" DisplayName "ContactScope"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\${WINDOW}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\Uninstall ContactScope.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall ContactScope.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall ContactScope.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\ContactScope.lnk"
  !insertmacro ForEachSuffix Withdraw
  DeleteRegKey HKCU "${CLASSES}\.contactscope"
  DeleteRegKey HKCU "${CLASSES}\ContactScope.File"
  DeleteRegKey HKCU "${CLASSES}\ContactScope.Project"
  DeleteRegKey HKCU "${ENTRY}"
  !insertmacro TellExplorer
SectionEnd
