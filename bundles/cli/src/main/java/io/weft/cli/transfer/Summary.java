package io.weft.cli.transfer;

import java.time.Duration;

/**
 * A transfer that the receiver has stored.
 *
 * @param files how many files, not counting folders
 * @param checksum in hex: the SHA-256 of the one file, or else of all the files' SHA-256 in turn
 */
public record Summary(int files, long bytes, String checksum, Duration time) {}
