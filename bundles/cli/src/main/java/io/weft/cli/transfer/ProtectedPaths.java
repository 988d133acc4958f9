package io.weft.cli.transfer;

import io.weft.cli.transfer.FileStatus.Identity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The paths that no sender may write to, which need not exist. Each is recorded relative to every
 * folder above it, and folders are identified by inode, so neither a link nor a second mount
 * bypasses the check. Names are compared regardless of case.
 */
final class ProtectedPaths {
  private static final int MAX_LINKS = 40;

  /**
   * The names that lead from a folder to a path.
   *
   * @param whole whether all at that path is protected, or it must only remain a folder or link
   */
  private record Route(List<String> names, boolean whole) {}

  private final Map<Identity, Set<Route>> routesFrom = new HashMap<>();
  private final Set<Route> fromTop = new HashSet<>();
  private final Set<Identity> homes = new HashSet<>();
  private final Position elsewhere = new Position(Set.of(), false);

  /** Takes a snapshot of the file system's current state. */
  ProtectedPaths(List<Path> paths, List<Path> homes) {
    paths.forEach(this::follow);
    for (Path home : homes) {
      FileStatus status = status(home);
      if (status != null && FileStatus.UNIX) {
        this.homes.add(status.identity());
      }
    }
  }

  /** The state of the check at one path, during a walk down from the root. */
  final class Position {
    private final Set<Route> routes;
    private final boolean home;

    private Position(Set<Route> routes, boolean home) {
      this.routes = routes;
      this.home = home;
    }

    /** Steps to a name in this folder. {@code existing} is the entry that has that name now. */
    Position enter(FileName name, @Nullable FileStatus existing) {
      if (routes.isEmpty() && existing == null) {
        return elsewhere;
      }
      Set<Route> next = new HashSet<>();
      String folded = routes.isEmpty() ? "" : name.folded();
      for (Route route : routes) {
        if (route.names.isEmpty() && route.whole) {
          next.add(route);
        } else if (!route.names.isEmpty() && route.names.getFirst().equals(folded)) {
          next.add(new Route(route.names.subList(1, route.names.size()), route.whole));
        }
      }
      if (existing != null && existing.isFolder()) {
        next.addAll(routesFrom.getOrDefault(existing.identity(), Set.of()));
      }
      return new Position(next, existing != null && homes.contains(existing.identity()));
    }

    boolean isProtected() {
      return !routes.isEmpty() && routes.contains(new Route(List.of(), true));
    }

    /** Tells whether a link here would redirect a protected path. */
    boolean leadsToProtected() {
      return !routes.isEmpty();
    }

    boolean isHome() {
      return home;
    }
  }

  /** Returns the position of a folder, which need not exist. */
  Position at(Path folder) {
    Path real = resolve(folder, new ArrayList<>());
    Position position = new Position(fromTop, false);
    for (int i = 0; i < real.getNameCount(); i++) {
      position = position.enter(FileName.of(real.getName(i)), status(prefix(real, i + 1)));
    }
    return position;
  }

  private void follow(Path path) {
    List<Path> passed = new ArrayList<>();
    add(resolve(path, passed), true);
    passed.forEach(step -> add(step, false));
  }

  /**
   * Resolves links, also those that lead nowhere yet, and notes each link and folder left by "..".
   */
  private static Path resolve(Path path, List<Path> passed) {
    Path absolute = path.toAbsolutePath();
    Deque<Path> names = new ArrayDeque<>();
    absolute.forEach(names::add);
    Path real = prefix(absolute, 0);
    int links = 0;
    while (!names.isEmpty()) {
      Path name = names.removeFirst();
      Path next = real.resolve(name);
      Path target = links < MAX_LINKS ? linkTarget(next) : null;
      if (target != null) {
        links++;
        passed.add(next);
        Path followed = real.resolve(target);
        for (int i = followed.getNameCount() - 1; i >= 0; i--) {
          names.addFirst(PathBytes.toPath(PathBytes.of(followed.getName(i))));
        }
        real = prefix(followed, 0);
      } else {
        if (name.toString().equals("..")) {
          passed.add(real);
        }
        real = next.normalize();
      }
    }
    return real;
  }

  private void add(Path real, boolean whole) {
    List<String> names = new ArrayList<>();
    real.forEach(name -> names.add(FileName.of(name).folded()));
    fromTop.add(new Route(names, whole));
    for (int depth = 1; FileStatus.UNIX && depth <= names.size(); depth++) {
      FileStatus status = status(prefix(real, depth));
      if (status != null && (whole || depth < names.size())) {
        routesFrom
            .computeIfAbsent(status.identity(), _ -> new HashSet<>())
            .add(new Route(names.subList(depth, names.size()), whole));
      }
    }
  }

  /** Returns the root of an absolute path with that many of its names. */
  private static Path prefix(Path absolute, int names) {
    Path root = Objects.requireNonNull(absolute.getRoot());
    return names == 0 ? root : root.resolve(absolute.subpath(0, names));
  }

  private static @Nullable Path linkTarget(Path path) {
    try {
      return Files.isSymbolicLink(path) ? Files.readSymbolicLink(path) : null;
    } catch (IOException gone) {
      return null;
    }
  }

  private static @Nullable FileStatus status(Path path) {
    try {
      return FileStatus.of(path);
    } catch (IOException absent) {
      return null;
    }
  }
}
