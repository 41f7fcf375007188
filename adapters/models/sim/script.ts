export interface Move {
  text: string;
  command?: string;
}

/** Plays out the whole job. It is given what each earlier command printed, so it needs no memory of its own. */
export type Script = Generator<Move, Move, string>;
