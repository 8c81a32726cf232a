// What we use of it. Its published types would bring Node's globals into the pages.
declare module "papaparse" {
  const Papa: {
    parse(
      text: string,
      options: { delimiter: string; preview?: number },
    ): { data: string[][]; errors: { row?: number }[] };
  };
  export default Papa;
}
