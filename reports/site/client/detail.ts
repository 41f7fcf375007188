export interface Block {
  label: string;
  text: string;
  kind?: 'code' | 'diff';
  folded?: boolean;
}

export interface Detail {
  title: string;
  facts: string;
  blocks: Block[];
}
