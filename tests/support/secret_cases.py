"""Secrets and look-alikes, of the kinds that gitleaks and detect-secrets describe. The labels are a model's.

Every value is made up. Those with the shape of a key are put together here, so that no scanner takes them for leaks.
To print the two rates: `python -m tests.support.secret_cases`.
"""

import json
import random
import string

from toolwatch.masking.masker import Masker
from toolwatch.protocol.events import StreamEvent, StreamEventType

_chance = random.Random(1)


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=length))


def hexadecimal(length):
    return made_up(length, "0123456789abcdef")


def each(secret, templates):
    """A case for each line or item, with the secret in the place of `§`."""
    if isinstance(templates, str):
        templates = [line.strip().replace("⏎", "\n") for line in templates.strip().splitlines()]
    return [(json.loads(json.dumps(each).replace("\\u00a7", json.dumps(secret)[1:-1])), secret) for each in templates]


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


def masked(value):
    event = StreamEvent(StreamEventType.TOOL_CALL_RESULT, tool_call={"id": "1", "result": value})
    return Masker().mask_whole(event).tool_call["result"]


def leaks(value, secret):
    """Whether any five characters in a row of the secret are left, beyond those that the text has anyway."""
    shown, around = repr(masked(value)), repr(value).replace(secret, "")
    parts = (secret[start : start + 5] for start in range(max(len(secret) - 4, 1)))
    return any(part in shown and part not in around for part in parts)


_PREFIXED = {
    "sk-": 48,
    "sk-proj-": 64,
    "sk-ant-api03-": 80,
    "sk-or-v1-": 64,
    "sk_live_": 24,
    "rk_live_": 24,
    "whsec_": 32,
    "ghp_": 36,
    "ghs_": 36,
    "github_pat_": 60,
    "glpat-": 20,
    "glrt-": 20,
    "xoxb-1234-5678-": 24,
    "hf_": 34,
    "gsk_": 52,
    "npm_": 36,
    "pypi-": 60,
    "AIza": 35,
    "ya29.": 60,
    "GOCSPX-": 28,
    "dop_v1_": 64,
    "shpat_": 32,
    "hvs.": 40,
    "dp.pt.": 43,
    "lin_api_": 40,
    "sq0atp-": 22,
    "dckr_pat_": 27,
    "ATATT3": 80,
    "123456789:AA": 33,
}
_KEYS = [
    *(prefix + made_up(length) for prefix, length in _PREFIXED.items()),
    "AKIA" + made_up(16, string.ascii_uppercase + "234567"),
    f"SG.{made_up(22)}.{made_up(43)}",
    f"eyJ{made_up(20)}.eyJ{made_up(30)}.{made_up(43)}",
    "AGE-SECRET-" + "KEY-1" + made_up(58, string.ascii_uppercase + string.digits),
    "SK" + hexadecimal(32),  # Twilio
    f"{hexadecimal(32)}-us12",  # Mailchimp
    "dapi" + hexadecimal(32),  # Databricks
]

SECRETS = [
    *((f"got {key} back", key) for key in _KEYS),
    *each(made_up(64), ["-----BEGIN OPENSSH PRIVATE" + " KEY-----\n§\n-----END OPENSSH PRIVATE" + " KEY-----"]),
    *each("x(8Qm2vTz#z)", "SECRET_KEY=§ \n DEBUG=1⏎SECRET_KEY=§⏎PORT=80 \n 12→SECRET_KEY=§"),
    *each("$uper5ecretPw", "DB_PASSWORD=§ \n export DB_PASSWORD='§'"),
    *each("/" + made_up(39), "AWS_SECRET_ACCESS_KEY=§ \n aws_secret_access_key = §"),
    *each("a7&walnut;9 x", "DB_PASSWORD=§ \n DB_PASSWORD=§ # the live one"),
    *each("correct horse staple", 'GPG_PASSPHRASE=§ \n passphrase = "§"'),
    *each("correct-horse-staple", "password: § \n db:⏎  password: §⏎  port: 1 \n token: §"),
    *each("ab/Xk29walnut", "postgres://app:§@db \n mongodb+srv://app:§@cluster0.example.net/shop?w=1"),
    *each(
        "swordfish",
        """
        POSTGRES_PASS=§
        PGPASSWORD=§ psql -h db
        docker run -e MYSQL_ROOT_PASSWORD=§ mysql
        environment:⏎  - RABBITMQ_DEFAULT_PASS=§
        Server=db;Uid=ann;Pwd=§;
        DRIVER={ODBC};UID=ann;PWD=§;Encrypt=yes
        jdbc:mysql://db/shop?user=ann&password=§
        host=db password=§ port=5432
        ann:§@tcp(db:3306)/shop
        amqp://ann:§@queue:5672/
        curl -u admin:§ https://example.com
        curl --user "admin:§" https://example.com
        mysql -u root -p§ shop
        sshpass -p § ssh ann@host
        docker login -u ann -p § example.com
        redis-cli -h cache -a § ping
        deploy --password=§
        <password>§</password>
        <add key="SmtpPassword" value="§" />
        - name: DB_PASSWORD⏎  value: §
        - name: DB_PASSWORD⏎  value: "§"
        requests.get(url, auth=("bob", "§"))
        HTTPBasicAuth('bob', '§')
        pwd = "§"
        password := "§"
        'password' => '§',
        private String password = "§";
        const password: string = "§";
        spring.datasource.password=§
        password: §
        {\\"password\\": \\"§\\"}
        """,
    ),
    *each(
        "Tr0ub4dor&3",
        """
        define('DB_PASSWORD', '§');
        os.getenv("DB_PASSWORD", "§")
        if password == "§":
        user.setPassword("§")
        machine example.com login ann password §
        CREATE USER ann WITH PASSWORD '§';
        requirepass §
        the password is §
        [db]⏎password = §
        """,
    ),
    *each(
        made_up(32),
        """
        OPENAI_API_KEY_PROD=§
        API_KEY_MISTRAL=§
        STRIPE_KEY=§
        ENV API_TOKEN §
        api_key: str = "§"
        openai_key = "§"
        https://§@github.com/ann/shop.git
        https://maps.example.com/api?q=1&key=§
        https://hooks.slack.com/services/T024BE7LD/B01ABCD2EFG/§
        https://discord.com/api/webhooks/123456789012345678/§
        https://shop.blob.core.windows.net/a?sv=2024&sig=§
        AccountName=shop;AccountKey=§==;EndpointSuffix=core.windows.net
        //registry.example.com/:_authToken=§
        {"auths": {"example.com": {"auth": "§"}}}
        client-key-data: §
        Authorization: Basic §
        curl -H "X-Api-Key: §" https://example.com
        Set-Cookie: sid=§; Path=/
        python agent.py --key §
        python agent.py -k §
        aws configure set aws_secret_access_key §
        Your API key: §
        """,
    ),
    *each(hexadecimal(32), "https://§@o1.ingest.example.io/2 \n https://example.com/weather?key=§"),
    *each(
        "swordfish",
        [
            {"pwd": "§"},
            {"db": {"POSTGRES_PASS": "§"}},
            {"auth": ["bob", "§"]},
            {"env": [{"name": "DB_PASSWORD", "value": "§"}]},
            {"Env": ["PATH=/bin", "DB_PASSWORD=§"]},
            ["mysql", "-u", "root", "-p§"],
            ["curl", "-u", "admin:§", "https://example.com"],
        ],
    ),
    *each(made_up(24), [{"key": "§"}, {"OPENAI_API_KEY_PROD": "§"}, {"headers": [["x-api-key", "§"]]}]),
    *each(
        "Winter2031!",
        """
        MAIL_PASSWORD = §
        $password = '§';
        $env:DB_PASSWORD = "§"
        setx API_SECRET §
        smtp.login("ann@example.com", "§")
        wget --http-password=§ https://example.com
        keytool -list -storepass § -keystore a.jks
        openssl pkcs12 -in a.p12 -passin pass:§
        kubectl create secret generic db --from-literal=password=§
        helm install shop --set db.auth.rootPassword=§
        java -Ddb.password=§ -jar shop.jar
        ldapsearch -D cn=admin -w §
        Password=§;User ID=sa;Server=db
        DB_PASSWORD: ${DB_PASSWORD:-§}
        {user: 'ann', pass: '§'}
        | password | § |
        **Password:** §
        admin_password   = "§"
        <Password><![CDATA[§]]></Password>
        grant_type=password&username=ann&password=§&scope=all
        const DB_PASSWORD: &str = "§";
        var password string = "§"
        """,
    ),
    *each(
        made_up(40),
        """
        -GITHUB_TOKEN=§
        SENTRY_DSN=https://§@sentry.example.com/4
        NEXTAUTH_SECRET=§
        GITHUB_PAT=§
        HASH_SALT=§
        PRIVATE-TOKEN: §
        Ocp-Apim-Subscription-Key: §
        oauth_token: §
        git clone https://oauth2:§@example.com/a.git
        const apiKey = `§`;
        client = Anthropic(auth_token='§')
        os.environ["SERP_KEY"] = "§"
        os.environ.setdefault("WANDB_API_KEY", "§")
        wss://example.com/live?access_token=§
        https://example.com/data?appid=§
        api_keys = ["§"]
        private_key: >⏎  §
        """,
    ),
    *each(made_up(40), [{"clientSecret": "§"}, {"SecretString": "§"}, {"bearer": "§"}]),
    *each("SuperSecret", "password: § \n password=§ \n client_secret: § \n DB_PASSWORD=§"),
    *each("k3j(x)9q@7z", "SECRET_KEY=§ \n password=§"),
]

LOOK_ALIKES = [
    *lines(
        """
        max_token: 4096
        max_tokens=512
        MAX_TOKEN=4096
        Unexpected token: 'function'
        SyntaxError: Unexpected token '<'
        S3_KEY="reports/q3.csv"
        CACHE_KEY=user:42:profile
        SESSION_KEY = "user_id"
        http://localhost:8000?email=bob@example.com
        http://localhost:4873/@scope/package
        https://medium.com/@ann/a-post
        ssh://git@github.com:22/ann/shop.git
        postgres://app:${DB_PASSWORD}@db/shop
        https://example.com/search?key=title&page=2
        PWD=/home/ann
        PWD=/workspace
        OLDPWD=/tmp
        GOOGLE_APPLICATION_CREDENTIALS=/home/ann/key.json
        DB_PASSWORD_FILE=/run/secrets/db
        SSH_AUTH_SOCK=/tmp/ssh-Xk29aB3/agent.1
        TOKENIZERS_PARALLELISM=false
        USE_TOKEN=true
        ACCESS_TOKEN_EXPIRE_MINUTES=30
        PASSWORD_MIN_LENGTH=12
        DB_PASSWORD=
        DB_PASSWORD=$DB_PASSWORD
        API_KEY=${API_KEY:-}
        TOKEN=$(cat token.txt)
        OPENAI_API_KEY=your-key-here
        OPENAI_API_KEY=<your key>
        OPENAI_API_KEY=sk-...
        SECRET_KEY=os.environ["SECRET_KEY"]
        SECRET_KEY = get_random_secret_key()
        api_key_env = "OPENAI_API_KEY"
        token: ${{ secrets.GITHUB_TOKEN }}
        password: "{{ vault_password }}"
        id-token: write
        secretName: shop-tls-2
        - name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      key: password
        - name: LOG_LEVEL⏎  value: debug
        password: str
        password: SecretStr
        api_key: str | None = None
        password: The password of the user.
        self.password = password
        password = args.password
        connect(user=user, password=password)
        token = tokens[0]
        token = next_token
        if token == "lparen":
        key = "name"
        sorted(rows, key=itemgetter1)
        headers = {"Authorization": f"Bearer {token}"}
        fetch(url, {credentials: "include"})
        auth=(user, password)
        <input type="password" name="password">
        <password>${env.PASSWORD}</password>
        usage: login <user> <password> [--token TOKEN]
        docker login --password-stdin example.com
        mysql -u root -p shop
        mkdir -p build/out2 && ssh -p 2222 host
        docker run -u 1000:1000 -p 8080:80 shop
        git push -u origin main
        pytest -k test_sha256_of_utf8
        sort -k 2,2n data.txt
        curl -k https://localhost:8443
        curl --key client.pem https://example.com
        aws s3api get-object --key reports/2024/q3.csv
        --- PASS: TestLogin2 (0.00s)
        Enter your password:
        The password is incorrect.
        KeyError: 'user_id2'
        commit 5b9bd52c0ffee1234567890abcdef1234567890a
        request 123e4567-e89b-12d3-a456-426614174000 failed
        "integrity": "sha512-Xk29aB3qLm0ZpT7vYw1RcN8sEd4HgU6iJo5KfQ=="
        ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIXk29aB3qLm0ZpT7vYw1RcN8 ann@host
        -----BEGIN PUBLIC KEY-----⏎MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE⏎-----END PUBLIC KEY-----
        hf_hub_download_with_retries sk-learn-compatible-models npm_config_cache_folder
        task-0123456789abcdef0123
        call_Xk29aB3qLm0ZpT7vYw1RcN8s
        Bearer authentication is required
        """
    ),
    {"max_token": 4096, "token_count": 12, "input_tokens": 3},
    {"prior_authorization": "approved"},
    {"next_page_token": made_up(24), "idempotency_key": made_up(24), "public_key": made_up(44)},
    {"key": "PROJ-1234"},
    {"key": "123e4567-e89b-12d3-a456-426614174000"},
    {"Key": f"uploads/{hexadecimal(16)}.png"},
    {"token_type": "bearer", "token_address": "0x" + hexadecimal(40)},
    {"first_pass": "draft", "pass": True, "author": "Ann"},
    {"pwd": "/home/ann"},
    {"required": ["password", "username"], "properties": {"password": {"type": "string"}}},
    ["pytest", "-k", "login and not slow", "-p", "no:cacheprovider"],
    *lines(
        """
        Tokens used: 15234
        first token: 0.42s
        token_limit=128000
        tokenizer: bert-base-uncased
        pad_token="[PAD]"
        for key, value in items.items():
        <li key={item.id}>
        <key>CFBundleVersion</key>
        key: ${{ runner.os }}-pip-${{ hashFiles('uv.lock') }}
        key: node-modules-v2
        PRIMARY KEY (id2)
        password VARCHAR(255) NOT NULL,
        password = models.CharField(max_length=128)
        password: z.string().min(8),
        const token = await getToken();
        const [password, setPassword] = useState("");
        token: Optional[str] = None
        :param password: the password to log in with
        Password: ********
        Password must be at least 8 characters
        password reset2 failed for user 12
        Permission denied (publickey,password).
        PasswordAuthentication no
        Host key verification failed.
        Authorization: failed
        auth: oauth2
        AUTH_METHOD=oauth2-pkce
        AUTH_USER_MODEL = "accounts.User"
        COOKIE_SAMESITE=lax
        SSL_KEY=certs/server.key
        12 passed, 1 failed in 3.20s
        pass 2: 14 changes
        import secrets; token = secrets.token_urlsafe(32)
        ps -u ann -p 4711
        rsync -a src/ ann@host:/srv
        date -u +%H:%M:%S
        pytest -k "retry and not http2"
        https://example.com/docs#api-key
        https://unpkg.com/react@18.2.0/index.js
        image: registry.example.com:5000/shop@sha256:9f86d081884c7d65
        """
    ),
    {"key": "ArrowDown"},
    {"token": " the", "logprob": -0.2},
    {"cookies": 12, "flour_g": 200},
    {"secret": False, "credentials_path": "creds.json"},
    {"cache_key": hexadecimal(32), "object_key": f"a/{hexadecimal(8)}"},
    {"keywords": ["password", "reset"], "passenger": "Ann2"},
]

# The cases of the table that masking gets wrong. They count in its rates.
MISSED_SECRETS = [
    *each(
        "Winter2031!",
        """
        ConvertTo-SecureString "§" -AsPlainText
        db.example.com:5432:shop:ann:§
        echo 'ann:§' | chpasswd
        ALTER USER ann IDENTIFIED BY '§';
        sqlplus ann/§@db
        """,
    ),
    *each(
        made_up(40),
        """
        https://mainnet.example.io/v3/§
        vault login §
        jwt.encode(claims, "§", algorithm="HS256")
        """,
    ),
    *each(made_up(40), [{"tokens": {"access": "§"}}]),
]
MASKED_LOOK_ALIKES = [
    *lines(
        """
        LOCAL_STORAGE_KEY = "shop-cart-v2"
        KMS_KEY=alias/shop-prod-1
        secret: shop-db-credentials
        docker exec -u root:staff shop ls
        """
    ),
    {"token": "ethereum"},
]


def print_rates(secrets, look_alikes):
    missed = [value for value, secret in secrets if leaks(value, secret)]
    hidden = [value for value in look_alikes if masked(value) != value]
    print(f"{len(missed)} of {len(secrets)} secrets were left:", *map(repr, missed), sep="\n  ")
    print(f"{len(hidden)} of {len(look_alikes)} look-alikes were masked:", *map(repr, hidden), sep="\n  ")


if __name__ == "__main__":
    print_rates(SECRETS + MISSED_SECRETS, LOOK_ALIKES + MASKED_LOOK_ALIKES)
