/** A submit handler that is given the form's fields, trimmed. The browser itself sends nothing. */
export function withFields(handle: (fields: Record<string, string>) => unknown) {
  return (event: Event) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)];
    handle(Object.fromEntries(fields.map(([name, value]) => [name, String(value).trim()])));
  };
}

/** Gives `text` if it is JSON. The error calls it `name`. */
export function checkedJson(text: string, name: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch (cause) {
    throw new Error(`The ${name} must be JSON, with text in double quotes. ${(cause as Error).message}`, { cause });
  }
}
