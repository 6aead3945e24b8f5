"""The words that mark a field as a secret's, where the toolkit does not."""

import re
from functools import lru_cache

from tapgraph.screen.element import Element

PASSWORD_WORDS = (
    r"(?<![a-z])(?:(?:new|old|confirm|user|login|edit|et|txt)?(?:pass ?(?:word|code|phrase)s?|passwd|pwd)|psw"
    r"|pin ?code|m?pin|passwort|kennwort|contraseña|senha|mot de passe|wachtwoord|hasło|şifre|mật khẩu"
    r"|kata (?:sandi|laluan)|lösenord|passord|adgangskode|salasana|heslo|geslo|lozinka|jelszó|parol[aă]|contrasenya"
    r"|geheimzahl)(?![a-z])|password|κωδικός πρόσβασης|รหัสผ่าน|گذرواژه|رمز عبور"
    r"|密码|密碼|口令|パスワード|暗証番号|비밀번호|парол|पासवर्ड|كلمة (?:المرور|السر)|סיסמה"
)
# A card's security code, or a one-time code.
CODE_WORDS = (
    r"(?<![a-z])(?:cv[vcn]2?|csc|t?otp|2fa|mfa|one[ -]?time[ -]?(?:pass)?code|(?:\d|four|six)[ -]digit code"
    r"|(?:security|verification|verify|authentication|authenticator|auth|sms|login|sign[ -]?in|recovery|backup"
    r"|two[ -](?:factor|step)|card) ?codes?|card verification"
    r"|(?:sicherheits|bestätigungs|verifizierungs|einmal|beveiligings|verificatie)code|(?:karten)?prüf(?:nummer|ziffer)"
    r"|code de (?:sécurité|vérification)|cryptogramme|código de (?:seguridad|segurança|verificación|verificação)"
    r"|codice di (?:sicurezza|verifica)|kod (?:weryfikacyjny|bezpieczeństwa)|(?:doğrulama|güvenlik) kodu"
    r"|mã xác (?:minh|thực|nhận)|kode (?:verifikasi|keamanan))(?![a-z])"
    r"|验证码|驗證碼|校验码|安全码|安全碼|動態碼|动态码|(?:認証|確認|セキュリティ)コード|인증 ?번호|보안 ?코드"
    r"|код (?:подтверждения|безопасности|из смс)|सत्यापन कोड|رمز (?:التحقق|الأمان)|קוד אימות"
)
_CARD_WORDS = (
    r"(?<![a-z])(?:(?:credit ?|debit ?|bank ?)?(?:card|cc) ?(?:number|num|no)|(?:kredit)?kartennummer|kaartnummer"
    r"|numéro de (?:la )?carte|número (?:de (?:la )?tarjeta|do cartão)|numero (?:della )?carta|numer karty"
    r"|kart numarası|số thẻ|nomor kartu)(?![a-z])"
    r"|卡号|卡號|カード番号|카드 ?번호|номер карты|कार्ड नंबर|رقم البطاقة|מספר כרטיס"
)
_TOKEN_WORDS = (
    r"(?<![a-z])(?:(?:api|secret|private) ?key|(?:api|access|auth|bearer) ?token|client ?secret"
    r"|(?:seed|recovery) phrase)(?![a-z])"
)
_PASSWORD = re.compile(PASSWORD_WORDS)
_CODE = re.compile(CODE_WORDS)
_SECRET = re.compile("|".join((PASSWORD_WORDS, CODE_WORDS, _CARD_WORDS, _TOKEN_WORDS)))
_ORDINARY = re.compile(
    r"(?<![a-z])(?:e ?mail|user ?name|user ?id|(?:full|first|last) ?name|phone|mobile|search|benutzername|usuario)"
    r"(?![a-z])|用户名|账号|帐号|邮箱|手机号|搜索"
)
_POSTAL = re.compile(r"(?<![a-z])(?:postal|post ?code|zip)(?![a-z])")  # an Indian postal code is a "PIN code"
_RESET = re.compile(r"forg[eo]t|reset|recover")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_HINT = re.compile(r"[A-Z][^\W\d_]*(?:[ /()-]{1,2}[^\W\d_]+)*[ ):*]{0,3}|[^\x00-\x7f]+")
_MAX_HINT_LENGTH = 40


def _split_words(words: str) -> str:
    return _WORD_BREAK.sub(" ", words).lower()


@lru_cache(maxsize=4096)
def names_password(words: str) -> bool:
    """Whether an id, a hint or a label speaks of a password or a PIN.

    >>> names_password("etPinCode"), names_password("shipping")
    (True, False)
    """
    return bool(_PASSWORD.search(_split_words(words)))


def names_code(words: str) -> bool:
    """Whether `words` speak of a one-time code or of a card's security code."""
    return bool(_CODE.search(_split_words(words)))


@lru_cache(maxsize=4096)
def names_secret(words: str) -> bool:
    """Whether `words` speak of a password, a PIN, a code, a card number or an API key."""
    return bool(_SECRET.search(_split_words(words)))


def names_ordinary_field(words: str) -> bool:
    """Whether `words` name a field that is no secret's, such as `username` or `forgot_password_email`."""
    split = _split_words(words)
    if not _ORDINARY.search(split):
        return bool(_POSTAL.search(split)) and "pass" not in split
    return not _SECRET.search(_PASSWORD.sub("", split) if _RESET.search(split) else split)


def is_secret_field(element: Element) -> bool:
    """Whether the toolkit, or the element's own id or description, says that it takes a secret."""
    if element.password or not element.editable:
        return element.password
    names = element.short_id, element.description
    return any(map(names_secret, names)) and not names_ordinary_field(" ".join(names))


def is_password_field(element: Element) -> bool:
    """Whether the element is a secret field, and not one for a code, a card number or a key."""
    words = f"{element.short_id} {element.description} {element.text}"
    return element.password and (names_password(words) or not names_secret(words))


def is_hint(text: str) -> bool:
    """Whether `text` is the hint that an empty secret field gives as its text, such as `Card number`."""
    if len(text) > _MAX_HINT_LENGTH or not _HINT.fullmatch(text) or not names_secret(text):
        return False
    return " " in text or not text.isascii() or bool(_SECRET.fullmatch(text.lower()))


def holds_secret(element: Element) -> bool:
    """Whether the element is a secret field whose text must be masked."""
    return bool(element.text) and is_secret_field(element) and not is_hint(element.text)
