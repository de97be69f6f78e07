"""Where each language's training corpora depart from Unicode's rules for words and sentences."""

import re
from typing import NamedTuple

_EVERYWHERE = "Bros Co Corp Dr Inc Jr Ltd Mr Mrs Ms Mt Prof Sr St etc vs"
_ABBREVIATIONS = {
    "da": "Chr Fr Gl Hr Kr Sct adm ca dr dvs eks evt hr kl kr mia mio nr pct pga prof tlf",
    "de": "Abs Bd Fa Fr Gebr Hr Mio Mrd Nr Str Tel bzw ca evtl geb ggf inkl sog usw vgl",
    "en": (
        "Adm Assn Atty Ave Blvd Brig Capt Cmdr Col Cos Cpl Dept Drs Fig Figs Ft Gen Gov Hon Lt Maj "
        "Messrs Mfg No Nos Pres Pte Pty Rd Rep Reps Rev Sen Sens Sgt Ste Supt Univ Vol al approx "
        "cf pp v Feb Aug Sep Sept Oct Nov Dec Jan Apr Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan "
        "Ky Md Mich Minn Mont Neb Nev Okla Ore Pa Tenn Va Vt Wash Wis Wyo"
    ),
    "es": "Av Avda Cía Dra Dña Excmo Gral Ing Lic Sra Sres Srta Sta Sto Ud Uds Vd núm pág EE UU",
    "fr": "Cie MM Me Mgr Mlle Mme Pr Ste apr av bd cf env",
    "it": "Avv Dott Ing Mons On Sen Sig avv dott ecc ing on pag prof sig",
    "nl": "Dhr Drs Ir Mevr bijv blz bv ca dhr dr drs enz ing ir jl mevr mr nr prof",
    "pt": "Av Cia Dra Eng Exmo Ltda Profa Sra Srta Sta Sto pág",
}
_OPENERS = {
    "da": "De Den Der Det Han Hun Jeg Men Vi",
    "de": "Aber Das Der Die Doch Ein Eine Er Es Ich Im In Sie Wir",
    "en": (
        "A After Although An And As At Both But For He Her His However I If In It Its Many On Our "
        "She Some That The Their There These They This Those We What When While You"
    ),
    "es": "El Ella En Esta Este La Las Los Pero Por Según Un Una",
    "fr": "Ce Cette Dans Elle En Il Ils Je La Le Les Mais Nous Un Une",
    "it": "Gli Il In La Le Lo Ma Nel Per Un Una",
    "nl": "Dat De Dit Een Er Het Hij Ik In Maar We Ze Zij",
    "pt": "As Ela Ele Em Mas Na No Os Um Uma",
}
#: Languages that write ordinals with a stop: "am 3. Oktober".
_DOTTED_ORDINALS = {"cs", "da", "de", "et", "fi", "hr", "hu", "nb", "nn", "no", "sk", "sl", "sr"}

_APOSTROPHE = "['\u2019]"
_ELISION = rf"(?:(?<=\b[^\W\d]{_APOSTROPHE})|(?<=(?:qu|ll|un){_APOSTROPHE}))(?=\w)"
_CLITICS = dict.fromkeys(("ca", "fr", "it"), _ELISION) | {
    "en": rf"(?<=[\w.)])(?:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|m|d|re|ve|ll))\b"
}
_WHOLE = (
    r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/]",
    r"\b[\w.+-]{1,64}@\w[\w-]*(?:\.\w[\w-]*)+",
    r"(?<!\w)[@#][^\W\d]\w*",
    r"\b\w+(?:[-\u2010\u2011&]\w+)+",  # well-known, AT&T
    r"\b\d+(?:[:/]\d+)+",
    r"\.{2,}|-{2,}|``|''",
    r"(?<![\w.])(?:[^\W\d_]{1,2}\.){2,}(?:-\w+)?",  # U.S., e.g., Ph.D., U.N.-led
)


#: Punctuation that has lost the space after it: "the end.Next day", "drugs:aspirin".
_RUN_ON = r"(?<=[a-z]{2})(?:\.(?=[A-Z][a-z])|:(?=[A-Za-z]))"
#: Technical prose hangs these on a name, which its corpora then mark alone: "cocaine-induced".
_MODIFIERS = {
    "en": (
        "associated binding containing deficient dependent derived evoked induced like mediated "
        "related resistant sensitive specific stimulated treated type"
    )
}


class Conventions(NamedTuple):
    """One language's rules."""

    #: Each matches characters that stay in one token, though Unicode would divide them.
    whole: tuple[re.Pattern[str], ...]
    #: Matches punctuation that is a token, even between letters.
    apart: re.Pattern[str]
    #: Matches the start of a token that Unicode would join to the word before it.
    clitics: re.Pattern[str]
    #: Words that show that the abbreviation before them ended a sentence.
    openers: frozenset[str]


def conventions_of(language: str) -> Conventions:
    """The rules for a two-letter code. Any other language gets those that all share."""
    words = f"{_EVERYWHERE} {_ABBREVIATIONS.get(language, '')}".split()
    capitals = [word.upper() for word in _EVERYWHERE.split() if word not in ("Ms", "Mt", "Sr")]
    ordinals = [r"\d\d?"] * (language in _DOTTED_ORDINALS)
    initial = "[A-ZÀ-ÖØ-ÞΑ-ΩА-Я]"
    short = "|".join([*words, *capitals, *ordinals, initial])
    abbreviation = rf"(?<![\w.&-])(?:{short})\.(?![\w.])"
    hyphens = [rf"-(?={word}\b)" for word in _MODIFIERS.get(language, "").split()]
    return Conventions(
        tuple(map(re.compile, (*_WHOLE, abbreviation))),
        re.compile("|".join([_RUN_ON, *hyphens])),
        re.compile(_CLITICS.get(language, "(?!)"), re.IGNORECASE),
        frozenset(_OPENERS.get(language, "").split()),
    )
