// A button that changes something in the daemon, after a dialog that asks for the admin token.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, asRefusal, send, tokens, UNAUTHORIZED } from "../api/client";
import { capitalised } from "../format";
import { useScope } from "../shell/scope";
import { onSubmit, TokenField } from "./form";

interface Change {
  title: string;
  method: "POST" | "DELETE";
  resource: string;
  body?: (fields: Record<string, string>) => object;
  children: ComponentChildren;
}

function Dialog({
  title,
  method,
  resource,
  body,
  children,
  onClose,
}: Change & { onClose: () => void }) {
  const { summary, revise } = useScope();
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const apply = async (fields: Record<string, string>) => {
    const token = fields.token?.trim() ?? tokens.get("admin") ?? "";
    setBusy(true);
    try {
      const init = { method, body: body && JSON.stringify(body(fields)) };
      await send(address(resource, { fabric: summary.fabric }), init, token);
      tokens.set("admin", token);
      dialog.current?.close();
      revise();
    } catch (thrown) {
      const refusal = asRefusal(thrown);
      if (refusal.status === UNAUTHORIZED) tokens.forget("admin");
      const lead = refusal.status === UNAUTHORIZED ? "that is not the admin token: " : "";
      setProblem(capitalised(lead + refusal.message));
    }
    setBusy(false);
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <form class="stack" onSubmit={onSubmit(apply)}>
        <h2>{title}</h2>
        {children}
        {!tokens.get("admin") && (
          <TokenField label="Admin token, from the file “token” beside the daemon's database" />
        )}
        {problem && (
          <p class="error" role="alert">
            {problem}
          </p>
        )}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class="primary" disabled={isBusy}>
            {title}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** The past cannot be changed, so there is no button there. */
export function ChangeButton(change: Change) {
  const { at } = useScope();
  const [isOpen, setOpen] = useState(false);
  if (at) return null;
  return (
    <>
      <button onClick={() => setOpen(true)}>{change.title}</button>
      {isOpen && <Dialog {...change} onClose={() => setOpen(false)} />}
    </>
  );
}
