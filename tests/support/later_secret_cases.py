"""Cases that were written after the masking was tuned on `secret_cases`. The labels are a model's.

They only measure, so do not tune on them. To print the two rates: `python -m tests.support.later_secret_cases`.
"""

from tests.support.secret_cases import each, hexadecimal, lines, made_up, print_rates

SECRETS = [
    *each(
        "Maple#Tree77",
        """
        # mail⏎EMAIL_HOST_PASSWORD=§⏎EMAIL_PORT=587
        .env:4:NEO4J_PASSWORD=§
        NEO4J_AUTH=neo4j/§
        GF_SECURITY_ADMIN_PASSWORD: §
        declare -x LDAP_BIND_PW="§"
        psycopg2.connect(host="db", user="ann", password="§")
        GraphDatabase.driver(uri, auth=("neo4j", "§"))
        DATABASES = {'default': {'USER': 'ann', 'PASSWORD': '§'}}
        Settings(db_host='db', db_password='§')
        connecting with user=ann password=§ timeout=5
        could not connect to mssql+pyodbc://sa:§@db/shop
        mysqldump -uroot -p'§' shop
        mongosh --username ann --password § shop
        smbclient //nas/a -U ann%§
        htpasswd -b .htpasswd ann §
        DriverManager.getConnection(url, "ann", "§");
        <property name="hibernate.connection.password">§</property>
        props.put("ssl.keystore.password", "§");
        wifi:⏎  ssid: home⏎  psk: §
        page.fill("#password", "§")
        """,
    ),
    *each(
        made_up(36),
        """
        TAVILY_API_KEY = "§"
        AZURE_CLIENT_SECRET=§
        SUPABASE_SERVICE_ROLE_KEY=§
        export CLOUDFLARE_API_TOKEN=§ && wrangler deploy
        headers = {"X-Auth-Token": "§"}
        req.Header.Set("Authorization", "Bearer §")
        > x-goog-api-key: §
        Pinecone(api_key="§")
        stripe.api_key = '§'
        {"refresh_token":"§","expires_in":3600}
        Incorrect API key provided: §.
        https://example.com/cb#access_token=§&state=1
        gh secret set DEPLOY --body §
        npm config set //registry.example.com/:_authToken §
        variable "api_token" {⏎  default = "§"⏎}
        pip install --index-url https://__token__:§@example.com/simple shop
        """,
    ),
    *each(
        made_up(36),
        [
            {"config": {"accessKeySecret": "§"}},
            {"session_id": "§"},
            ["deploy", "--api-key=§"],
            {"x-functions-key": "§"},
        ],
    ),
]

LOOK_ALIKES = [
    *lines(
        """
        prompt_tokens=1200 completion_tokens=88
        MAX_OUTPUT_TOKENS=8192
        token_budget: 20000
        jwt.exceptions.ExpiredSignatureError: token has expired
        Error: invalid token at line 12
        OPENAI_API_KEY is not set
        Set the API_KEY environment variable.
        API_KEY = os.getenv("API_KEY", "")
        api_key=settings.openai_api_key,
        password = request.form["password"]
        password_hash = bcrypt.hashpw(password, salt)
        def check_password(self, raw_password: str) -> bool:
        token: string;
        this.token = response.data.token;
        <label for="password">Password</label>
        "forgotPassword": "Forgot your password?"
        passwordField.sendKeys(input);
        tests/test_auth.py::test_login_with_token2 PASSED
        src/auth/token.py:41: in refresh
        feat(auth): add OAuth2 login
        auth_url=https://example.com/oauth2/authorize
        Last login: Tue Mar 3 09:14:02 2026
        duplicate key value violates unique constraint "users_pkey"
        redis key=session:4711 ttl=60
        ROUTING_KEY=orders.created
        ssh-keygen -t ed25519 -f id_ed25519
        tar -p -xf backup2.tar
        python -u train.py --max-tokens 512
        docker build --secret id=npmrc,src=.npmrc .
        git@github.com:ann/shop.git
        https://example.com/a:b/c@2x.png
        salt: 1 tsp
        """
    ),
    {"key": "user_2026_settings", "value": "dark"},
    {"api_key_id": "key_" + hexadecimal(8), "last_used": "2026-03-01"},
    {"login": "octo4cat2", "id": 1},
    {"authorization": "pending"},
    {"total_tokens": 912, "cached_tokens": 0},
    {"password_changed": "2026-03-01", "has_password": True},
    {"sha": hexadecimal(40), "etag": hexadecimal(32)},
    ["ls", "-a", "-p", "src"],
]

if __name__ == "__main__":
    print_rates(SECRETS, LOOK_ALIKES)
