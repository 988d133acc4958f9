package io.weft.cli.transfer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers the type of each device's file system, since finding it reads the mount table. */
final class FileSystemTypes {
  private static final Map<Long, String> BY_DEVICE = new ConcurrentHashMap<>();

  private FileSystemTypes() {}

  /** Returns a name such as "ext4", or an empty one if the type is unknown. */
  static String of(Path path, FileStatus status) {
    return BY_DEVICE.computeIfAbsent(
        status.device(),
        _ -> {
          try {
            return Files.getFileStore(path).type();
          } catch (IOException unknown) {
            return "";
          }
        });
  }
}
