export function onSubmit(take: (fields: Record<string, string>) => unknown) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    take(Object.fromEntries(form) as Record<string, string>);
  };
}

export function TokenField({ label }: { label: string }) {
  return (
    <label>
      {label}
      <input name="token" type="password" required pattern="\s*[!-~]+\s*" autocomplete="off" />
      <small>It is kept until this tab is closed.</small>
    </label>
  );
}
