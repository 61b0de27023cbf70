<#
.SYNOPSIS
Puts etwlens.exe in your profile and adds it to your MCP clients. Needs no administrator rights.

.DESCRIPTION
A server hands this script out at /setup.ps1, with its own address filled in. Run it again to upgrade.
With no server, give -Release: etwlens then analyses traces on this machine.

.EXAMPLE
.\setup.ps1 -Release \\files\tools\etwlens -Client codex -SymbolPath 'srv*C:\symbols*https://msdl.microsoft.com/download/symbols'
#>
[CmdletBinding()]
param(
    # The team's server.
    [string] $Url,
    # Your token. Default: ETWLENS_TOKEN, or else the script asks.
    [string] $Token,
    # A PEM file to trust for the server, if Windows does not trust it.
    [string] $CaCert,
    # claude-code, claude-desktop, codex, cursor or vscode. Default: all that are found.
    [string[]] $Client,
    # Where to find symbols, written as in _NT_SYMBOL_PATH.
    [string] $SymbolPath,
    # The URL or folder of a release: it holds etwlens.exe and SHA256SUMS. Default: the server's own program.
    [string] $Release,
    # Analyse traces on this machine, though the program comes from a server.
    [switch] $Local,
    # Undo the set-up. With -Client, only take etwlens out of those clients.
    [switch] $Uninstall
)

Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'

$served = @{}
if (-not $Url) { $Url = $served['Url'] } elseif ($Url.TrimEnd('/') -ne $served['Url']) { $served.Clear() }
$Url = $Url -replace '(/mcp)?/*$'

$folder = Join-Path (Join-Path $env:LOCALAPPDATA 'Programs') 'etwlens'
$program = Join-Path $folder 'etwlens.exe'
$clientFlags = @($Client | Where-Object { $_ } | ForEach-Object { '--client', $_ })

function Invoke-Etwlens([string] $Executable, [string[]] $Arguments) {
    & $Executable @Arguments
    if ($LASTEXITCODE -ne 0) { throw "'etwlens $($Arguments[0])' failed. The cause is above." }
}

# Gives the HTTP status. The token goes by file, since other programs can read a command line.
function Get-FromServer([string] $Route, [string] $Destination) {
    $flags = @('-sSg', '-o', $Destination, '-w', '%{http_code}')
    if ($served['Pin']) {
        $flags += '-k', '--pinnedpubkey', $served['Pin']
    } elseif ($CaCert) {
        $flags += '--cacert', $CaCert, '--ssl-no-revoke'
    }
    if ($Token) {
        $headers = Join-Path $staging 'headers'
        Set-Content -LiteralPath $headers -Value "Authorization: Bearer $Token" -Encoding Ascii
        $flags += '-H', "@$headers"
    }
    $status = curl.exe @flags "$Url/$Route"
    if ($LASTEXITCODE -ne 0) { throw "Cannot reach $Url. The cause is above." }
    [int] $status
}

function Save-FromServer([string] $Route) {
    $destination = Join-Path $staging ($Route -replace '.*/')
    if ((Get-FromServer $Route $destination) -ne 200) {
        throw "$Url/$Route was refused: $(Get-Content -LiteralPath $destination -Raw)"
    }
}

function Save-FromRelease([string] $Name) {
    $destination = Join-Path $staging $Name
    if ($Release -match '^https?://') {
        curl.exe -fsSLg --proto-redir '=https' -o $destination "$($Release.TrimEnd('/'))/$Name"
        if ($LASTEXITCODE -ne 0) { throw "Cannot download $Name from $Release. The cause is above." }
    } else {
        Copy-Item -LiteralPath (Join-Path $Release $Name) -Destination $destination
    }
}

function Save-Release {
    Save-FromRelease 'SHA256SUMS'
    $sums = @{}
    foreach ($line in Get-Content -LiteralPath (Join-Path $staging 'SHA256SUMS')) {
        if ($line -match '^([0-9a-f]{64}) [ *](.+)$') { $sums[$Matches[2]] = $Matches[1] }
    }
    foreach ($name in @('etwlens.exe') + @($captureFiles | Where-Object { $sums[$_] })) {
        Save-FromRelease $name
        if ((Get-FileHash -LiteralPath (Join-Path $staging $name) -Algorithm SHA256).Hash -ne $sums[$name]) {
            throw "$name does not match the release's SHA256SUMS. Nothing was installed."
        }
    }
    Remove-Item -LiteralPath (Join-Path $staging 'SHA256SUMS')
}

function Read-Token {
    $secret = Read-Host -AsSecureString "Your token for $Url (an admin makes one with 'etwlens token add NAME')"
    (New-Object Management.Automation.PSCredential 'token', $secret).GetNetworkCredential().Password.Trim()
}

# A running program cannot be replaced or deleted, but it can be moved aside.
function Clear-Folder {
    foreach ($file in @(Get-ChildItem -LiteralPath $folder -File)) {
        try {
            Remove-Item -LiteralPath $file.FullName
        } catch {
            Rename-Item -LiteralPath $file.FullName -NewName "$([guid]::NewGuid()).old"
        }
    }
}

function Set-UserToken($Value) {
    [Environment]::SetEnvironmentVariable('ETWLENS_TOKEN', $Value, 'User')
    $env:ETWLENS_TOKEN = $Value
}

if ($Uninstall) {
    if (-not (Test-Path -LiteralPath $program)) {
        Write-Host "etwlens is not installed in $folder."
        return
    }
    Invoke-Etwlens $program (@('register', '--remove') + $clientFlags)
    if ($clientFlags) { return }
    if (Test-Path -LiteralPath (Join-Path $folder 'server.json')) { Set-UserToken $null }
    Clear-Folder
    Remove-Item -LiteralPath $folder -Recurse -ErrorAction SilentlyContinue
    if (Test-Path -LiteralPath $folder) { Write-Warning "Close your MCP clients, and then delete $folder." }
    Write-Host "etwlens is removed. Any symbol cache in $(Join-Path $env:LOCALAPPDATA 'etwlens') is kept."
    return
}

if (-not $Url -and -not $Release) { throw 'Give -Url for a team server, or -Release to install from a release.' }
if ($CaCert) { $CaCert = Convert-Path -LiteralPath $CaCert }
if (-not $Token) { $Token = $env:ETWLENS_TOKEN }
$usesServer = $Url -and -not $Local
$captureFiles = 'capture.ps1', 'nightly.ps1', 'etwlens.wprp'
$staging = "$folder-$([guid]::NewGuid())"
$tokenBefore = $env:ETWLENS_TOKEN

# All is fetched and tried first, so that a failure leaves an earlier set-up working.
New-Item -ItemType Directory -Path $staging -Force | Out-Null
try {
    if ($usesServer -or -not $Release) {
        $answer = Join-Path $staging 'whoami'
        if (-not $Token -and (Get-FromServer 'whoami' $answer) -eq 401) { $Token = Read-Token }
        Save-FromServer 'whoami'
    }
    if ($Release) {
        Save-Release
    } else {
        Save-FromServer 'setup/etwlens.exe'
        $captureFiles | ForEach-Object { Save-FromServer "capture/$_" }
    }

    if ($usesServer) {
        $trusted = Join-Path $staging 'server.pem'
        if ($served['Certificate']) {
            Set-Content -LiteralPath $trusted -Value $served['Certificate'] -Encoding Ascii
        } elseif ($CaCert) {
            Copy-Item -LiteralPath $CaCert -Destination $trusted
        }
        $serverFlags = @('--url', $Url)
        if (Test-Path -LiteralPath $trusted) { $serverFlags += '--ca-cert', $trusted }
        $env:ETWLENS_TOKEN = $Token
        $staged = Join-Path $staging 'etwlens.exe'
        Invoke-Etwlens $staged (@('call', 'list_traces', 'top=1') + $serverFlags) | Out-Null
        if ($SymbolPath) {
            $arguments = Join-Path $staging 'arguments'
            @{ path = $SymbolPath } | ConvertTo-Json | Set-Content -LiteralPath $arguments -Encoding UTF8
            Invoke-Etwlens $staged (@('call', 'set_symbol_path', "@$arguments") + $serverFlags) | Out-Null
            Write-Warning 'The server keeps your symbol path until it restarts. An admin can set symbol-path for good.'
        }
        @{ url = $Url } | ConvertTo-Json | Set-Content -LiteralPath (Join-Path $staging 'server.json') -Encoding Ascii
    }

    New-Item -ItemType Directory -Path $folder -Force | Out-Null
    Clear-Folder
    Get-ChildItem -LiteralPath $staging -File | Where-Object Extension | Move-Item -Destination $folder
} finally {
    $env:ETWLENS_TOKEN = $tokenBefore
    Remove-Item -LiteralPath $staging -Recurse -Force
}

$flags = @('register') + $clientFlags
if ($usesServer) {
    if ($Token) { Set-UserToken $Token }
    $flags += '--url', $Url, '--bridge'
    $trusted = Join-Path $folder 'server.pem'
    if (Test-Path -LiteralPath $trusted) { $flags += '--ca-cert', $trusted }
} elseif ($SymbolPath) {
    # Windows PowerShell lets a last backslash swallow the closing quote of an argument.
    $flags += '--symbol-path', ($SymbolPath -replace '\\$', '/')
}
Write-Host "etwlens.exe and capture.ps1 are in $folder."
Invoke-Etwlens $program $flags
