// The lines that connect an MCP client or a script.
import { curlLine, tokenHeader } from "../lib/curl.js";
import { useRequest } from "../lib/hooks.js";
import { request } from "../lib/server.js";
import { CopyBlock } from "../ui/copy.jsx";

/** @param {{user: import("../lib/session.js").User}} props */
export function ConnectLines({ user }) {
  const { answer: setupLine } = useRequest("setup", async (signal) => (await request("/setup", { signal })).text());
  const url = `${user.baseUrl}/mcp`;
  const entry = { type: "http", url, headers: user.needsToken ? { Authorization: "Bearer YOUR_TOKEN" } : undefined };
  const question = { tool: "triage", arguments: { path: "TRACE_ID" } };
  return (
    <>
      <p class="muted">
        {user.needsToken && (
          <>
            Put your token in <code>ETWLENS_TOKEN</code> first.{" "}
          </>
        )}
        A client that limits the number of tools can use <code>/mcp/core</code>.
      </p>
      {setupLine && <CopyBlock title="Windows: set up every installed client (PowerShell)" text={setupLine.trim()} />}
      <CopyBlock
        title="Claude Code"
        text={`claude mcp add --transport http etwlens ${url}${tokenHeader(user, "sh", "--header")}`}
      />
      <CopyBlock title="An entry in another client's list of servers" text={`"etwlens": ${JSON.stringify(entry)}`} />
      <CopyBlock title="A client that only starts programs" text={`etwlens stdio --url ${user.baseUrl}`} />
      <CopyBlock
        title="curl: upload, then ask"
        text={`curl -sS${tokenHeader(user, "sh")} -T app.etl ${user.baseUrl}/traces/\n${curlLine(question, user, "sh")}`}
      />
    </>
  );
}
