<#
.SYNOPSIS
Tests a release on real Windows: the service, the teammate's line, and WPR with every profile.
It installs and removes the service, so run it only on a machine that can be thrown away.
#>
#Requires -RunAsAdministrator
param([Parameter(Mandatory)] [string] $Release)

Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'

function Assert($Holds, [string] $Claim) {
    if (-not $Holds) { throw "Not true: $Claim" }
    Write-Host "ok: $Claim"
}

$Release = Convert-Path $Release
$root = (New-Item -ItemType Directory (Join-Path $env:SystemDrive 'etwlens-test-root')).FullName
$data = Join-Path $env:ProgramData 'etwlens'
$service = Join-Path $env:ProgramFiles 'etwlens\etwlens.exe'
$url = 'https://127.0.0.1:8642'

& (Join-Path $Release 'install.ps1') -NoPublicSymbols -Listen 127.0.0.1:8642 -TraceRoot $root
Assert ((Get-CimInstance Win32_Service -Filter "Name='etwlens'").StartName -eq 'NT SERVICE\etwlens') 'it runs as a virtual account'
$allowed = @((Get-Acl $data).Access | ForEach-Object { $_.IdentityReference.Value } | Sort-Object -Unique) -join ','
Assert ($allowed -eq 'BUILTIN\Administrators,NT AUTHORITY\SYSTEM,NT SERVICE\etwlens') "its data is closed to users ($allowed)"
Assert (Get-NetFirewallRule -Name etwlens) 'the firewall rule exists'
Assert (@(Get-EventLog Application -Source etwlens)[0].Message -match '^etwlens .* has started') 'the event log has its start'

Stop-Process -Force -Id (Get-CimInstance Win32_Service -Filter "Name='etwlens'").ProcessId
Start-Sleep 2
(Get-Service etwlens).WaitForStatus('Running', '00:01:00')
Write-Host 'ok: it restarts after a crash'

$env:ETWLENS_TOKEN = & $service token add teammate
$line = @(& $service service status) -match '^setup: ' -replace '^setup: '
Invoke-Expression "$line -Client cursor"
$own = Join-Path $env:LOCALAPPDATA 'Programs\etwlens'
Assert ((Get-Content (Join-Path $env:USERPROFILE '.cursor\mcp.json') -Raw).Contains($url)) 'the line registers a client'

function Invoke-Tool {
    $ErrorActionPreference = 'Continue'
    $text = & "$own\etwlens.exe" call @args --url $url --ca-cert "$own\server.pem" 2>&1 | Out-String
    if ($LASTEXITCODE -eq 0) { $text | ConvertFrom-Json } else { Write-Host $text }
}

$work = '$end = (Get-Date).AddSeconds(2); while ((Get-Date) -lt $end) { $null = Get-ChildItem $env:windir }'
foreach ($name in 'Cpu', 'FileIO', 'Memory', 'Network', 'DotNet', 'Everything') {
    foreach ($mode in 'File', 'Memory') {
        $trace = & "$own\capture.ps1" -Profile $name -Mode $mode -Command $work -Path "$root\$name-$mode.etl"
        # A virtual machine may have no sampling timer, but it always switches threads.
        Assert (Invoke-Tool inspect_trace "path=$($trace.TraceId)").capabilities.hasCSwitch "$name records in $mode mode"
        Assert (Invoke-Tool list_processes "path=$($trace.TraceId)" processName=powershell).rows 'the trace has the workload'
    }
}

$outside = (New-Item -ItemType Directory (Join-Path $env:SystemDrive 'etwlens-test-outside')).FullName
Copy-Item "$root\Cpu-File.etl" $outside
$null = New-Item -ItemType Junction "$root\junction" -Value $outside
Assert (Invoke-Tool list_processes "path=$root\cpu-file.ETL") 'a file in a root opens'
Assert (-not (Invoke-Tool list_processes "path=$root\junction\Cpu-File.etl")) 'a junction does not lead out of a root'

Invoke-Expression "$line -Uninstall"
Assert (-not (Test-Path $own)) 'the line uninstalls'
& (Join-Path $Release 'install.ps1')
& (Join-Path $Release 'uninstall.ps1')
Assert (-not (Get-Service etwlens -ErrorAction SilentlyContinue)) 'the service is gone'
Assert (Test-Path (Join-Path $data 'catalog.sqlite')) 'its data is kept'
exit 0
