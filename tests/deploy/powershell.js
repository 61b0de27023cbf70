// Runs the PowerShell scripts on Linux, where the programs in mocks/ stand in for Windows' own.
import { join } from "node:path";

import { projectFolder, run, scratchFolder } from "../e2e/support/program.js";

export const quote = (text) => `'${text.replaceAll("'", "''")}'`;

export const script = (path) => `& ${quote(join(projectFolder, "deploy", path))}`;

const cache = scratchFolder();

/** Gives {code, stdout, stderr}. An error is one line on stderr, where PowerShell would wrap and colour it. */
export function powershell(code, { env, cwd } = {}) {
  const guarded = `try { ${code} } catch { [Console]::Error.WriteLine("$_"); exit 1 }`;
  return run(["-NoProfile", "-NonInteractive", "-Command", guarded], {
    command: "pwsh",
    cwd,
    env: {
      PATH: `${join(projectFolder, "tests/deploy/mocks")}:${process.env.PATH}`,
      XDG_CACHE_HOME: cache,
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
      NO_COLOR: "1",
      ...env,
    },
  });
}
