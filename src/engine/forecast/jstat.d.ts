/** The part of jStat that Belay uses. The package has no types. */
declare module "jstat" {
  const jStat: {
    beta: { inv(probability: number, alpha: number, beta: number): number };
    studentt: { inv(probability: number, freedom: number): number };
    ibeta(x: number, alpha: number, beta: number): number;
    mean(values: number[]): number;
    stdev(values: number[], ofSample: true): number;
  };
  export default jStat;
}
