package io.weft;

/**
 * One result of {@link Engine#examine}, which {@code weft doctor} prints as a line. It is
 * immutable.
 */
public final class Finding {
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

  private final String subject;
  private final Level level;
  private final String text;

  /**
   * Makes one.
   *
   * @param subject a word such as {@code ticket}, or a component's name
   * @param text one line for people; that of a warning or problem names the cause and the fix
   */
  public Finding(String subject, Level level, String text) {
    this.subject = subject;
    this.level = level;
    this.text = text;
  }

  /** Returns what was examined. */
  public String subject() {
    return subject;
  }

  /** Returns how much it matters. */
  public Level level() {
    return level;
  }

  /** Returns what was found, and what to do about it. */
  public String text() {
    return text;
  }

  @Override
  public String toString() {
    return subject + " " + level + ": " + text;
  }
}
