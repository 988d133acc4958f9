package io.weft.cli.transfer;

import java.time.Duration;

/**
 * The result of a transfer that the receiver has stored.
 *
 * @param files how many files, not counting folders and links
 * @param unchangedFiles how many of those the receiver already had in full
 * @param links how many symbolic links, and further names of files
 * @param skipped how many entries were not copied correctly. The transfer is complete only if it is
 *     0.
 * @param bytes the size of the files
 * @param reusedBytes how many of those the receiver had already, so that they were not sent
 * @param checksum in hex: the SHA-256 of the one file, or else of all the files' SHA-256 in turn
 */
public record TransferSummary(
    int files,
    int unchangedFiles,
    int links,
    int skipped,
    long bytes,
    long reusedBytes,
    String checksum,
    Duration time) {}
