export interface Theme {
  text: string;
  muted: string;
  grid: string;
  background: string;
}

export const THEMES = {
  light: { text: '#1a1f2b', muted: '#596273', grid: '#e3e6ec', background: '#ffffff' },
  dark: { text: '#e8ebf1', muted: '#a0a9b9', grid: '#2b3342', background: '#171c26' },
} as const satisfies Record<string, Theme>;
