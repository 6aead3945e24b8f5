"""Recognises the request that signs in with the user's credentials."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tapgraph.ingest.recorders.guard import compile_word_matcher, reads_destructive
from tapgraph.ingest.recorders.web_request import WEBSOCKET, WebRequest

_SIGN_IN_WORDS = """
    sign in, signin, sign on, log in, login, log on, logon, authenticate, iniciar sesión, acceder, entrar, connexion,
    se connecter, anmelden, einloggen, accedi, inloggen, zaloguj*, giriş, masuk, đăng nhập, войти, вход, увійти,
    登录, 登入, ログイン, サインイン, 로그인
"""
_is_sign_in_label = compile_word_matcher(_SIGN_IN_WORDS)
_is_sign_in_operation = compile_word_matcher(f"{_SIGN_IN_WORDS}, session, sessions, auth, oauth, token")
_is_account_change = compile_word_matcher(
    """sign up, signup, regist*, join, enrol*, create account, create an account, create your account, create user,
    new account, new user, add user, change, new password, set password, update, reset, forgot*, recover*, invite,
    subscribe, newsletter, crear cuenta, criar conta, cadastr*, cambiar, inscri*, créer, changer, konto erstellen,
    ändern, регистрац*, зарегистр*, 注册, 註冊, 登録, 회원가입, 修改, 変更"""
)


@dataclass(frozen=True)
class FormField:
    value: str = field(repr=False)
    is_password: bool
    is_new_password: bool


@dataclass(frozen=True)
class Form:
    """The fields around the control that was tapped."""

    label: str  # of that control
    title: str  # the heading before the control, and the form's id and name
    fields: tuple[FormField, ...]


class SignInMatcher:
    def __init__(self) -> None:
        self._endpoints: set[str] = set()  # of the requests that have signed in with a password

    def match_request(self, request: WebRequest, form: Form, credentials: Collection[str]) -> bool:
        """Whether `request` signs in with values of `credentials` that `form` holds. A match is remembered."""
        passwords = [entry.value for entry in form.fields if entry.is_password]
        values = [entry.value for entry in form.fields if entry.value and entry.value in credentials]
        password = next((value for value in passwords if value in values), None)
        if not values or (passwords and password is None) or not _may_sign_in(request, form):
            return False
        is_named_request = any(map(_is_sign_in_operation, request.list_names()))
        if _is_sign_in_label(form.label):
            is_match = is_named_request or any(map(request.contains_text, values))
        elif self._endpoints and password is not None and request.endpoint not in self._endpoints:
            is_match = False  # another form asks for the password, to confirm a change
        elif password is None:  # the first page of a sign-in that asks for the user name alone
            is_named = any(map(_is_sign_in_label, [form.title, *request.list_names()]))
            is_match = is_named and any(map(request.contains_text, values))
        else:
            is_named_form = _is_sign_in_label(form.title) or len(form.fields) <= 2
            is_match = is_named_request or (is_named_form and request.contains_text(password))
        if is_match and password is not None:
            self._endpoints.add(request.endpoint)
        return is_match


def _may_sign_in(request: WebRequest, form: Form) -> bool:
    if request.effective_method not in ("POST", WEBSOCKET) or request.is_destructive or request.is_telemetry:
        return False
    if any(map(_is_account_change, [form.label, *request.list_names()])):
        return False
    if _is_sign_in_label(form.label):
        return True
    sets_password = sum(entry.is_password for entry in form.fields) > 1 or any(e.is_new_password for e in form.fields)
    return not (sets_password or _is_account_change(form.title) or reads_destructive(form.title))
