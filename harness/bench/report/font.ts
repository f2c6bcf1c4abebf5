import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export const FONT_FILES = {
  regular: require.resolve('@expo-google-fonts/arimo/400Regular/Arimo_400Regular.ttf'),
  bold: require.resolve('@expo-google-fonts/arimo/700Bold/Arimo_700Bold.ttf'),
};

/** CSS that embeds the font, so that the page renders identically where it is not installed. */
export function createFontFaceCss(): string {
  const faces = Object.entries({ normal: FONT_FILES.regular, bold: FONT_FILES.bold }).map(
    ([weight, file]) => {
      const source = `url(data:font/ttf;base64,${readFileSync(file, 'base64')})`;
      return `@font-face { font-family: Arimo; font-weight: ${weight}; src: ${source}; }`;
    },
  );
  return faces.join('\n');
}
