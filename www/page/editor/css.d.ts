// The bundler gives a style sheet that is imported `with { type: "text" }` as a string.
declare module "*.css" {
  const text: string;
  export default text;
}
