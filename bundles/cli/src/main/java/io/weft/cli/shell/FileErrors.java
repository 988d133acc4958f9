package io.weft.cli.shell;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Optional;

/** Describes the JDK's file exceptions, whose messages are often only a path. */
public final class FileErrors {
  private FileErrors() {}

  /** Returns the cause without the path. */
  public static String reason(IOException failure) {
    return kind(failure)
        .orElseGet(
            () ->
                failure instanceof FileSystemException e && e.getReason() != null
                    ? e.getReason()
                    : Text.reason(failure));
  }

  /** Describes the exceptions for which the JDK gives no reason. */
  static Optional<String> kind(IOException failure) {
    return Optional.ofNullable(
        switch (failure) {
          case NoSuchFileException _ -> "no such file or folder";
          case AccessDeniedException _ -> "permission denied";
          case FileAlreadyExistsException _ -> "already exists";
          case NotDirectoryException _ -> "not a folder";
          default -> null;
        });
  }
}
