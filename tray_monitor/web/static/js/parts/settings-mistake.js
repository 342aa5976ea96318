// The app's messages about settings.toml. Each begins with the file's path, and never quotes a value.

const ABOUT_THE_FILE = /^(Cannot \w+ )?(?:(?:[A-Za-z]:|~)?[\\/].*?)?(?<![^\\/ ])(settings\.toml\b.*)$/s;
const LINK_TARGET = /(?<= is a link to ).*(?=, which)/s;

export const isAboutSettingsFile = (message) => ABOUT_THE_FILE.test(message);

/** The message without the file's folder, which may hold the user's name. Null for any other message. */
export function settingsMistake(message) {
  const [, lead = "", rest] = ABOUT_THE_FILE.exec(message) ?? [];
  return rest ? lead + rest.replace(LINK_TARGET, "…") : null;
}
