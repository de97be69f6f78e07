"""The sizes past which a corpus is refused. All are far above those of real corpora."""

#: Bytes in one file, or in all the files read from one archive, once unpacked.
MAX_BYTES = 2**30
#: Files in one archive.
MAX_MEMBERS = 200_000
#: Bytes in one line of a column file.
MAX_LINE = 2**20
#: Tokens in one sentence of a file that comes tokenised.
MAX_SENTENCE = 100_000
#: Depth of XML elements, and of mentions marked up inside each other.
MAX_NESTING = 100
