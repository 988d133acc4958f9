package io.weft;

/**
 * One result of {@link Engine#examine}, which {@code weft doctor} prints as a line.
 *
 * @param subject what was examined: a word such as {@code ticket}, or a component's name
 * @param level how much it matters
 * @param text one line for people; that of a warning or problem names the cause and the fix
 */
public record Finding(String subject, Level level, String text) {
  /** How much it matters. */
  public enum Level {
    /** It was tried, and works. */
    OK,
    /** A fact that needs no action, or something that was not tried. */
    NOTE,
    /** A node works, but less well than it could, or not for long. */
    WARNING,
    /** A node cannot work as it is set up to. */
    PROBLEM
  }

  @Override
  public String toString() {
    return subject + " " + level + ": " + text;
  }
}
