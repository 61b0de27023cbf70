import { useAction, useTitle } from "../lib/hooks.js";
import { session, signIn } from "../lib/session.js";
import { onForm } from "../ui/fields.jsx";
import { Failure } from "../ui/states.jsx";

/** @param {HTMLInputElement | null} input */
const takeFocus = (input) => input?.focus();

export function SignInPage() {
  useTitle("Sign in");
  const { run, isRunning, error } = useAction();
  return (
    <form class="panel form sign-in" onSubmit={onForm(({ token, stays }) => run(() => signIn(token, Boolean(stays))))}>
      <h1>Sign in</h1>
      <label>
        Token
        <input ref={takeFocus} name="token" type="password" autocomplete="off" required />
      </label>
      <label class="check">
        <input name="stays" type="checkbox" defaultChecked />
        Stay signed in on this browser
      </label>
      <Failure error={error ?? session.value.error} />
      <button class="primary" disabled={isRunning}>
        Sign in
      </button>
      <p class="muted">
        No token yet? Whoever runs this server makes one with <code>etwlens token add NAME</code>.
      </p>
    </form>
  );
}
