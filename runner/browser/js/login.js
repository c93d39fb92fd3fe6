// Recognises a form for signing in, and its parts.

const ELSEWHERE = "anmelden|(?<!dé)connexion|se connecter|iniciar sesi|entrar|accedi|inloggen|войти|ログイン|로그인";
const SIGN_IN = new RegExp(`\\b(log|sign)[ -]?(in|on)\\b|(?<!退出)登[录入]|${ELSEWHERE}`, "i");
const OTHER_FORM = /\b(sign[ -]?up|register|create|join|change|update|reset|save|delete|confirm|add|invite|set)\b/i;
const ASIDE =
  /\bwith (?!e-?mail|password)|forgot|reset|show|hide|sign[ -]?up|register|create|cancel|back|passkey|sso|magic/i;
const ACCOUNT = /mail|user|login|account|identifier|phone|entry/i;
const MOST_OTHER_TEXT = 600;

function shownInputs(root) {
  const takesText = (element) => element.localName === "input" && /^(text|email|tel|password)$/.test(element.type);
  return descendants(root).filter((element) => takesText(element) && isShown(element));
}

const formAround = memo((field) => {
  const hasButton = (outer) =>
    descendants(outer).some((inner) => roleOf(inner) === "button" && nameOf(inner) && !ASIDE.test(nameOf(inner)));
  return field.form ?? lineage(field).find(hasButton) ?? document.documentElement;
});

function loginParts() {
  if (!document.documentElement) return {};
  const inputs = shownInputs(document.documentElement);
  const typable = (input) => /^(text|email|tel)$/.test(input.type) && !input.readOnly && !input.disabled;
  const isAccount = (input) =>
    ACCOUNT.test([input.type, input.name, input.id, input.autocomplete, nameOf(input)].join(" "));
  const passwords = inputs.filter((input) => input.type === "password");
  const signsIn = (input) => SIGN_IN.test(nameOf(submitOf(formAround(input)) ?? input));
  const [password] = preferring(passwords, signsIn);
  const fields = (password ? shownInputs(formAround(password)) : inputs).filter(typable);
  const [user] = preferring(preferring(fields, isAccount), signsIn);
  const form = (password ?? user) && formAround(password ?? user);
  return { user, password, form, submit: form && submitOf(form), fields };
}

const submitOf = memo((form) => {
  const all = [...new Set([...descendants(form), ...(form.localName === "form" ? form.elements : [])])];
  const buttons = all.filter(
    (element) => roleOf(element) === "button" && isShown(element) && !ASIDE.test(nameOf(element)),
  );
  const worded = preferring(
    buttons,
    (button) => SIGN_IN.test(nameOf(button)) || /continue|next|submit/i.test(nameOf(button)),
  );
  return preferring(worded, (button) => button.type === "submit")[0];
});

function loginPart(name) {
  return [loginParts()[name]].filter(Boolean);
}

// `signsIn`: the form is for signing in, not for signing up or changing a password.
// `alone`: the page is there for the form, rather than offering it beside other content.
function loginForm() {
  const { user, password, form, submit, fields } = loginParts();
  if (!form) return { user: false, password: false, submit: false, signsIn: false, alone: false, text: "" };
  const action = submit ? nameOf(submit) : "";
  const heading = headingOf(form) || headingOf(document.documentElement);
  const single = shownInputs(form).filter((input) => input.type === "password").length <= 1 && fields.length <= 2;
  const worded = SIGN_IN.test(action) || (!OTHER_FORM.test(action) && SIGN_IN.test(heading));
  const shaped =
    user && password && password.autocomplete !== "new-password" && !OTHER_FORM.test(`${action} ${heading}`);
  const signsIn = Boolean(single && (worded || (shaped && fields.length === 1)));
  const text = signsIn ? visibleText(form).written : "";
  const modal = form.closest(":modal, [aria-modal=true]");
  const rest = signsIn ? visibleText(document.documentElement).written.length - text.length : 0;
  const alone = Boolean(modal) || (!form.closest("header, nav, aside, footer") && rest < MOST_OTHER_TEXT);
  return {
    user: Boolean(user),
    password: Boolean(password),
    submit: Boolean(submit?.matches("button, input")),
    signsIn,
    alone,
    text,
  };
}

// What a visitor can read and press on a page that holds a sign-in form. Nothing, behind a modal one.
function besideLogin() {
  const { form } = loginParts();
  if (!form || form.closest(":modal, [aria-modal=true]")) return { text: "", controls: [] };
  const controls = everything().filter((element) => isControl(element) && isShown(element));
  return { text: visibleText(document.documentElement).written, controls: controls.map((one) => nameOf(one)) };
}

function complaints() {
  const classes = ["error", "danger", "invalid", "alert", "flash"].map((word) => `[class*=${word} i]`);
  const marked = ["[role=alert]", "[aria-live]", "[id*=error i]", ...classes].join();
  const said = everything().filter(
    (element) => element.matches(marked) && !element.querySelector("input") && !isField(element),
  );
  const refused = everything().filter((element) => element.matches("input:user-invalid") && element.value);
  return [
    ...said.map((element) => visibleText(element).written),
    ...refused.map((input) => input.validationMessage),
  ].filter(Boolean);
}

function offersSignIn() {
  const offered = (words) =>
    everything().some((element) => isControl(element) && words.test(nameOf(element)) && isShown(element));
  return offered(/^(log|sign)[ -]?in$/i) && !offered(/\b(log|sign)[ -]?(out|off)\b/i);
}

function signInLinks() {
  return everything()
    .filter((element) => isControl(element) && !isField(element) && SIGN_IN.test(nameOf(element)) && isShown(element))
    .slice(0, 1);
}
