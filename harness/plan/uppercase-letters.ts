/** Single-code-point uppercase forms of the letters that JavaScript and Java expand instead, such as ß to SS. */
export const SINGLE_CODE_POINT_UPPERCASE = 'ẞᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ';
