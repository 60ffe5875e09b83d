/** As `for_model` in teamrpc/protocol/text.py: no tag can be opened or closed, and nothing is hidden. JSON stays JSON. */
export function forModel(text: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const unsafe = /<(?=\s*\/|[^\s\d=<-])|[\p{Default_Ignorable_Code_Point}\p{Cf}\u007f-\u009f\u2028\u2029]/gu;
  return text.replace(unsafe, (found) => found.split("").map(escaped).join(""));
}
