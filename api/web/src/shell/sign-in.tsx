// Shown when the daemon wants a token even for reading.
import { tokens } from "../api/client";
import { onSubmit, TokenField } from "../parts/form";

export function SignIn({ onToken }: { onToken: () => void }) {
  const signIn = (fields: Record<string, string>) => {
    tokens.forget("admin");
    tokens.set("read", fields.token?.trim() ?? "");
    onToken();
  };
  return (
    <main class="alone">
      <form class="panel stack" onSubmit={onSubmit(signIn)}>
        <h1>Sign in to fabwatch</h1>
        <TokenField label="Read token or admin token" />
        {tokens.any() && (
          <p class="error" role="alert">
            The daemon did not accept that token.
          </p>
        )}
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
