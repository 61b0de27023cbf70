// The frame around every page, and the choice of page.
import { useEffect } from "preact/hooks";

import { address, param } from "./lib/address.js";
import { resumeSession, session, signOut } from "./lib/session.js";
import { ConnectLines } from "./pages/connect.jsx";
import { HandoffPage } from "./pages/handoff.jsx";
import { SignInPage } from "./pages/sign-in.jsx";
import { TracesPage } from "./pages/traces.jsx";
import { TracePage } from "./trace/trace-page.jsx";
import { DialogButton } from "./ui/dialog.jsx";
import { Boundary, Failure, Loading } from "./ui/states.jsx";

function Page() {
  const { state, error } = session.value;
  if (error && state === "unreachable") {
    return <Failure error={error} retry={resumeSession} />;
  }
  if (state !== "ready") {
    return state === "signed-out" ? <SignInPage /> : <Loading />;
  }
  const path = param("path");
  if (address.value.page === "trace" && path) {
    return <TracePage key={path} path={path} />;
  }
  return address.value.page === "handoff" ? <HandoffPage key={param("id")} id={param("id") ?? ""} /> : <TracesPage />;
}

export function App() {
  const { user } = session.value;
  // Other content starts at its top; a new window or filter leaves the reader where they are.
  useEffect(() => void scrollTo(0, 0), [address.value.page, ...["path", "view", "function", "offset"].map(param)]);
  return (
    <>
      <header class="top-bar">
        <a class="brand" href="#/">
          etwlens
        </a>
        {user && (
          <>
            <a href="#/">Traces</a>
            <span class="spacer" />
            <DialogButton label="Connect" title="Connect an agent or a script" class="quiet">
              {() => <ConnectLines user={user} />}
            </DialogButton>
          </>
        )}
        {user?.needsToken && (
          <>
            <span class="muted">
              {user.name} ({user.role})
            </span>
            <button class="quiet" onClick={() => signOut()}>
              Sign out
            </button>
          </>
        )}
      </header>
      <main>
        <Boundary key={address.value.page}>
          <Page />
        </Boundary>
      </main>
    </>
  );
}
