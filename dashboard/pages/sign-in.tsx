import { Failure, Notice } from "../components/basics.tsx";
import { withFields } from "../components/form.ts";
import { useTask } from "../hooks/use-task.ts";

const focus = (input: HTMLInputElement | null) => input?.focus();

export function SignInPage({ refusal, signIn }: { refusal?: string; signIn: (token: string) => Promise<unknown> }) {
  const { busy, error, start } = useTask();
  const submit = withFields(({ token = "" }) =>
    start(async () => {
      if (/[^ -~]/.test(token)) throw new Error("A token has only printable ASCII characters.");
      await signIn(token);
    }),
  );
  return (
    <main class="sign-in">
      {/* POST, so that the token could not reach a URL even if the handler failed. */}
      <form class="card stack" method="post" onSubmit={submit}>
        <h1>Sign in to <span class="logo">d1q</span></h1>
        <label>
          Admin token
          <input ref={focus} name="token" type="password" autocomplete="current-password" required />
        </label>
        <p class="muted small">The Worker's <code>D1Q_ADMIN_TOKEN</code>. It is kept until you close this tab.</p>
        <Failure error={error} />
        {refusal && !busy && !error && <Notice tone="bad">{refusal}</Notice>}
        <button class="primary" aria-disabled={busy}>Sign in</button>
      </form>
    </main>
  );
}
