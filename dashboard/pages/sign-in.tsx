import { Failure, Notice } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { withFields } from "../components/form.ts";
import { useTask } from "../hooks/use-task.ts";

interface Props {
  refusal?: string;
  signIn: (token: string) => Promise<unknown>;
}

export function SignInPage(props: Props) {
  return (
    <main class="sign-in">
      <div class="card stack">
        <h1>Sign in to <span class="logo">d1q</span></h1>
        <TokenForm {...props} />
      </div>
    </main>
  );
}

/** For a token that is refused in the middle of work. The page stays beneath, with whatever has been typed in it. */
export function SignInAgain({ onClose, ...props }: Props & { onClose: () => void }) {
  return (
    <Dialog title="Sign in again" onClose={onClose}>
      <p>The last request changed nothing. What you have typed is kept, so sign in and repeat it.</p>
      <TokenForm {...props} />
    </Dialog>
  );
}

const focus = (input: HTMLInputElement | null) => input?.focus();

function TokenForm({ refusal, signIn }: Props) {
  const { busy, error, start } = useTask();
  const submit = withFields(({ token = "" }) =>
    start(async () => {
      if (/[^ -~]/.test(token)) throw new Error("A token has only printable ASCII characters.");
      await signIn(token);
    }),
  );
  return (
    // POST, so that the token could not reach a URL even if the handler failed.
    <form class="stack" method="post" onSubmit={submit}>
      <label>
        Admin token
        <input ref={focus} name="token" type="password" autocomplete="current-password" required />
      </label>
      <p class="muted small">The Worker's <code>D1Q_ADMIN_TOKEN</code>. It is kept until you close this tab.</p>
      <Failure error={error} />
      {refusal && !busy && !error && <Notice tone="bad">{refusal}</Notice>}
      <button class="primary" aria-disabled={busy}>Sign in</button>
    </form>
  );
}
