#!/bin/bash
# Usage: scripts/windows/msi.sh PROGRAM VERSION OUTPUT
# Builds the installer, and LICENSES.txt beside it.
set -euo pipefail
program=$(realpath "$1") version=$2 output=$(realpath -m "$3")
cd "$(dirname "$0")/../.."

licenses=$(dirname "$output")/LICENSES.txt
tail -n +1 LICENSE build/windows-libraries/licenses/* /usr/share/doc/mingw-w64-common/copyright >"$licenses"

# It ties all versions together, and must never change.
readonly upgrade_code=5B0E6C53-9A7D-4E0F-8C41-2F6D1E7A93B8
wixl --arch x64 --output "$output.partial" -D "UpgradeCode=$upgrade_code" -D "Version=$version" \
    -D "Program=$(realpath --relative-to=. "$program")" -D "Licenses=$(realpath --relative-to=. "$licenses")" \
    deploy/windows/etwlens.wxs

# What wixl has no syntax for. The numbers are Windows Installer's flags.
readonly exe_by_property=50 set_property=51 ignore_failure=64 rollback=256 deferred_as_system=3072 hide_target=8192
readonly include_minimum=256 include_maximum=512
readonly properties='NEWERFOUND;OLDERFOUND;DATADIR;TRACEROOT;LISTEN;PORT;HOSTNAME;CERT;CERTKEY;CERTPASSWORD;ACCOUNT;PUBLICSYMBOLS;REMOVEDATA'
set_type() {
    echo "UPDATE CustomAction SET Type = $2 WHERE Action = '$1'"
}
queries=(
    "$(set_type UndoService $((exe_by_property + deferred_as_system + rollback + ignore_failure)))"
    "$(set_type SetUpService $((exe_by_property + deferred_as_system + hide_target)))"
    "$(set_type AddPassword $((set_property + hide_target)))"
    # wixl marks even these as not impersonated, which only a deferred action may be.
    "UPDATE CustomAction SET Type = $set_property WHERE Type = $((set_property + 2048))"
    # Another build of the same version replaces this one too.
    "DELETE FROM Upgrade WHERE ActionProperty = 'OLDERFOUND'"
    "INSERT INTO Upgrade (UpgradeCode, VersionMin, VersionMax, Attributes, ActionProperty)
        VALUES ('{$upgrade_code}', '0.0.0', '$version', $((include_minimum + include_maximum)), 'OLDERFOUND')"
    "UPDATE Property SET Value = '$properties' WHERE Property = 'SecureCustomProperties'"
    'CREATE TABLE Environment (Environment CHAR(72) NOT NULL, Name CHAR(255) NOT NULL LOCALIZABLE,
        Value CHAR(255) LOCALIZABLE, Component_ CHAR(72) NOT NULL PRIMARY KEY Environment)'
    "INSERT INTO Environment (Environment, Name, Value, Component_) VALUES ('Path', '=-*PATH', '[~];[INSTALLDIR]', 'Program')"
    "INSERT INTO InstallExecuteSequence (Action, Sequence) VALUES ('RemoveEnvironmentStrings', 3300)"
    "INSERT INTO InstallExecuteSequence (Action, Sequence) VALUES ('WriteEnvironmentStrings', 5200)"
)
for query in "${queries[@]}"; do
    msibuild "$output.partial" -q "${query//$'\n'/}"
done
mv "$output.partial" "$output"
