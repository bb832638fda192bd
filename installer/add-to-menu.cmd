@echo off
rem Adds the ContactScope in this folder to the Start menu, and offers it for FASTA files and projects.
set "PROGRAM=%~dp0ContactScope window.exe"
reg add "HKCU\Software\Classes\ContactScope.File\shell\open\command" /ve /d "\"%PROGRAM%\" \"%%1\"" /f
for %%S in (.fasta .fa .faa .contactscope) do reg add "HKCU\Software\Classes\%%S\OpenWithProgids" /v ContactScope.File /d "" /f
powershell -NoProfile -Command "$link = (New-Object -ComObject WScript.Shell).CreateShortcut([Environment]::GetFolderPath('Programs') + '\ContactScope.lnk'); $link.TargetPath = $env:PROGRAM; $link.Save()"
