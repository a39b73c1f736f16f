/** A submit handler that is given the form's fields, trimmed. The browser itself sends nothing. */
export function withFields(handle: (fields: Record<string, string>) => unknown) {
  return (event: Event) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)];
    handle(Object.fromEntries(fields.map(([name, value]) => [name, String(value).trim()])));
  };
}
