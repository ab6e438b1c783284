"""The command lines on which fluister's whisper-cli is compared with whisper.cpp's."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    arguments: str
    # Maps each output that must differ to the table row or heading in docs/from-whisper-cpp.md that explains why.
    differences: Mapping[str, str] = field(default_factory=dict)


FILES = {
    "text.wav": "not sound\n",
    "words.gbnf": 'root ::= (" " [A-Za-z]+ [.,]?)+\n',
    "arguments": "-m\nm.bin\n-t\n1\n-osrt\na.wav\n",
}

_ALL_FORMATS = "-otxt -ovtt -osrt -olrc -ocsv -oj -ls"
_BUZZ = (
    "--model m.bin --language nl --print-progress --suppress-nst --max-context 0 --entropy-thold 2.8 "
    "--output-json-full --threads 1 -f nl.wav"
)
_UNUSED = {"warning": "Flags without effect"}
_FAILS = {"exit": "Exit codes"}
_CAUSE = {"stderr": "Error lines"}

CASES = (
    *map(
        Case,
        (
            "a.wav",
            "-f a.wav -f b.mp3 c.flac d.ogg -otxt",
            "-l nl nl.wav -pc -t 8 -bs 1 -bo 5",
            f"a.wav {_ALL_FORMATS}",
            f"left.wav {_ALL_FORMATS} -di",
            f"a.wav {_ALL_FORMATS} -ml 16",
            "a.wav -ml 16 -sow -osrt",
            "a.wav -ojf",
            "a.wav -osrt -on 7",
            "a.wav b.mp3 -of one -of two -otxt",
            "a.wav -of - -osrt",
            "-f - -ovtt",
            "-f - -of piped -otxt",
            "@arguments",
            "a.wav -ot 3000 -d 4000",
            "a.wav -mc 0",
            "a.wav -bs 2 -bo 2",
            "a.wav -lpt -0.5 -nth 0.3",
            "a.wav -tp 0.2 -tpi 0.4",
            "a.wav -nf",
            "nl.wav -l auto -oj",
            "nl.wav -l NL -tr -oj",
            "nl.wav -dl -oj",
            "a.wav --prompt 'The train.'",
            "a.wav --prompt 'The train.' --carry-initial-prompt",
            "a.wav -sns --suppress-regex ' train'",
            "a.wav --grammar words.gbnf --grammar-rule root --grammar-penalty 50",
            "a.wav -np",
            "a.wav -pp",
            "a.wav -ps",
            "a.wav --print-confidence",
            "a.wav -ng -fa -dev 0",
            "-h",
            "@missing",
            "missing.wav",
            "a.wav -dtw huge",
        ),
    ),
    Case(f"a.wav {_ALL_FORMATS} -nt", {"a.wav.score.txt": "Tokens"}),
    Case(_BUZZ, _UNUSED),
    Case(f"{_BUZZ} --vad --vad-model vad.bin --translate --no-gpu", _UNUSED),
    Case("a.wav -ojf -dtw tiny -nfa", _UNUSED | {"stdout": "Standard output"}),
    *(
        Case(f"a.wav {flags}", _UNUSED)
        for flags in ("-p 1", "-ac 1000", "-wt 0.1", "-oved CPU", "-debug", "-dev 1", "--grammar words.gbnf")
    ),
    Case("a.wav --vad -vm vad.bin -vt 0.4 -vspd 200 -vsd 200 -vmsd 20 -vp 40 -vo 0.2", _UNUSED),
    Case("a.wav -tdrz -oj"),
    Case("a.wav -owts -fp words.gbnf", {"a.wav.wts": "Karaoke"}),
    Case("a.wav -owts", {"a.wav.wts": "Karaoke"} | _FAILS | _CAUSE),
    Case("--version", {"stdout": "Version"}),
    Case("a.wav --unknown", _FAILS),
    Case("a.wav -l", _FAILS),
    Case("a.wav -l xx", _FAILS | _CAUSE),
    Case("a.wav -bs many", _FAILS | _CAUSE),
    Case("a.wav -bs 9", dict.fromkeys(("exit", "stdout", "stderr"), "Words and times")),
    Case("left.wav -di -tdrz", _FAILS),
    Case("text.wav", _FAILS | _CAUSE),
    Case("a.wav missing.wav", _FAILS),
    Case("a.wav -otxt -of missing/a", _FAILS | _CAUSE | {"stdout": "Files"}),
    Case("a.wav -m text.wav", _CAUSE),
    Case("a.wav --grammar 'root ::= (' --grammar-rule root", _CAUSE),
    Case("a.wav --grammar words.gbnf --grammar-rule other", _FAILS | _CAUSE | {"stdout": "Exit codes"}),
)
