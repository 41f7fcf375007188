declare module 'jstat' {
  const jStat: {
    studentt: { cdf(t: number, degrees: number): number; inv(p: number, degrees: number): number };
  };
  export default jStat;
}
