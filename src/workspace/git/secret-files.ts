const SECRET = new RegExp(
  `(^|/)(${[
    String.raw`\.env([._-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars`,
    String.raw`[^/]*\.(pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)`,
    "id_(rsa|dsa|ecdsa|ed25519)[^/.]*",
    String.raw`[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials)|kubeconfig`,
    // Data that is named for secrets, but not source such as credentials.ts.
    String.raw`\.?(credentials|secrets?)`,
    String.raw`([^/]*[._-])?(credentials|secrets?|service[_-]?account(key)?)([._-][^/]*)?\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties)`,
    String.raw`\.(ssh|aws|gnupg|kube|secrets)/.+`,
  ].join("|")})$`,
  "is",
);
const SAMPLE = /[._-](example|sample|template|dist|schema)(\.[^/.]+)?$/i;

/** Whether a file is named like one that holds keys or passwords. */
export function isSecretFile(path: string): boolean {
  return SECRET.test(path) && !SAMPLE.test(path);
}
