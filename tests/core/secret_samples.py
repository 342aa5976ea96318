"""Texts with and without secrets. Every secret is made up, and keys are put together so that no scanner takes them."""

PASSWORD = "Fake-pw-1"
WORD = "fakeword"
KEY = "FAKEfake0000" * 2
HEX = "0f" * 16


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


# § stands for the secret. Here even a plain word is one.
ANY_PASSWORD = lines(r"""
    DB_PASS=§ make
    export PGPASSWORD=§; psql
    MYSQL_PWD=§ mysql shop
    PRIVATE_KEY=§
    STRIPE_KEY=§
    SECRET_KEY_BASE=§
    DB_PASSWORD_PROD=§
    GITHUB_TOKEN_WORK=§
    REDISCLI_AUTH=§ redis-cli
    dbpass=§
    smtp_pw = §
    $env:API_KEY = "§"
    $password = '§';
    set "TOKEN=§"
    spring.datasource.password=§
    mvn -Dsonar.token=§
    //registry.npmjs.org/:_authToken=§
    password := "§"
    password: str = "§"
    'secret' => '§',
    os.environ["API_KEY"] = "§"
    define('DB_PASSWORD', '§');
    headers.set("X-Api-Key", "§")
    user.setPassword("§")
    if password == "§":
    requests.get(url, auth=("admin", "§"))
    smtp.login("admin", "§")
    {"user":"a","password":"§","port":1}
    {"clientSecret": "§"}
    curl -d "{\"password\":\"§\"}" localhost
    curl -d 'user=a&passwd=§&next=1' localhost
    password: §
    **Password:** §
    API key: §
    password: plain § words
    docker run -e "API_TOKEN=a §" app
    the secret is §
    Authorization: Custom §
    SLACK_WEBHOOK_URL=https://example.com/§
    シークレットキー：§
    user: admin pass: §
    password for the database: §
    - name: DB_PASSWORD value: §
    {"name": "API_KEY", "value": "§"}
    <password>§</password>
    <wsse:Password Type="text">§</wsse:Password>
    <add key="ClearTextPassword" value="§" />
    Server=db;Uid=sa;Pwd=§;Database=shop
    Server=db;User Id=sa;Password={§};
    AccountName=a;AccountKey=§;EndpointSuffix=core.windows.net
    host=db user=app password=§ dbname=shop
    jdbc:mysql://db/shop?user=a&password=§
    jdbc:oracle:thin:scott/§@db
    postgres://app:§@db.example.com/shop
    redis://:§@cache:6379
    https://§@github.com/a/b
    app:§@tcp(db:3306)/shop
    db:5432:shop:app:§
    machine example.com login dev password §
    https://example.com/?access_token=§&page=2
    Authorization: Token §
    curl -H "Authorization: Bearer §" localhost
    Proxy-Authorization: Basic §
    Authorization: §
    {"Authorization": "Bearer §"}
    Authorization: Digest username="a", response="§"
    X-Api-Key: §
    PRIVATE-TOKEN: §
    Ocp-Apim-Subscription-Key: §
    Cookie: theme=dark; id=§
    Set-Cookie: id=§; HttpOnly
    my password is §
    the password for staging is §, thanks
    CREATE USER a IDENTIFIED BY '§';
    ALTER ROLE a WITH PASSWORD '§';
    requirepass §
    ENV DB_PASSWORD §
    パスワード: §
    パスワード：§
    パスワード　：　§
    パスワード＝§
    パスワードは § です
    DBのパスワードは§です。
    パスワードは「§」
    パスワード「§」でログイン
    パスワードを§に変更して
    パスワード（本番）：§
    【パスワード】：§
    passwordは§です
    ＰＡＳＳＷＯＲＤ＝§
    設定はDB_PASS=§にして
    APIキー：§
    アクセストークン: §
    秘密鍵: §
    비밀번호: §
    비밀번호 : §
    비밀번호는 §
    비밀번호는 §입니다
    패스워드=§
    비번: §
    암호: §
    API 키: §
    토큰: §
    curl -u admin:§ localhost
    curl -uadmin:§ localhost
    curl -sSu admin:§ localhost
    curl -X POST -H 'Accept: a; b' --user "admin:§" localhost
    curl --user=admin:§ localhost
    curl -u admin:'§' localhost
    curl -u dev@example.com:§ localhost
    curl.exe --proxy-user a:§ localhost
    curl -b 'id=§' localhost
    curl --oauth2-bearer § localhost
    これを実行：curl -u admin:§ localhost
    http -a admin:§ localhost
    wget --http-password=§ localhost
    wget --password § localhost
    mysql -uroot -p§ shop
    /usr/bin/mysqldump -e "select 1;" -p'§' shop
    ssh db "mysql -u root -p§"
    docker exec db mysql -p§
    ["mysql", "-p§"]
    ["redis-server", "--requirepass", "§"]
    mysqladmin -u root password §
    mongosh -u a -p §
    redis-cli -h cache -a § ping
    redis-cli -h cache AUTH §
    sshpass -p § ssh -p 22 host
    plink -pw § host
    docker login -u a -p § registry
    echo § | docker login -u a --password-stdin
    echo '§' | sudo -S ls
    echo "root:§" | chpasswd
    sudo -S ls <<< §
    az login --service-principal -u a -p § --tenant t
    az keyvault secret set --name n --value §
    az storage blob list --account-key §
    aws configure set aws_secret_access_key §
    aws secretsmanager create-secret --name n --secret-string §
    aws ssm put-parameter --name n --value §
    gh secret set NAME --body §
    kubectl create secret generic db --from-literal=a=b --from-literal=db=§
    kubectl --token § get pods
    helm install db --set auth.rootPassword=§
    npm config set //registry.npmjs.org/:_authToken §
    openssl enc -aes-256-cbc -k §
    openssl pkcs12 -export -passout pass:§
    openssl passwd -6 §
    ssh-keygen -t ed25519 -N §
    keytool -list -storepass §
    gpg --batch --passphrase § -d a.gpg
    zip -r -P § a.zip a
    7z a -p§ a.7z a
    sqlcmd -S db -U sa -P §
    sqlplus scott/§@db
    ldapsearch -D cn=admin -w §
    smbclient //host/share -U a%§
    net use Z: \\host\share § /user:a
    net use \\host\share /user:a §
    net user dev § /add
    cmdkey /add:host /user:a /pass:§
    schtasks /create /ru a /RP §
    htpasswd -bc .htpasswd dev §
    htpasswd -nbB dev §
    rabbitmqctl add_user dev §
    New-LocalUser dev -Password §
    Connect-Thing -ApiKey "§"
    ConvertTo-SecureString "§" -AsPlainText -Force
    "§" | ConvertTo-SecureString -AsPlainText
    [Environment]::SetEnvironmentVariable("DB_PASSWORD", "§", "User")
    setx API_KEY §
    dotnet user-secrets set Db §
""")

# Here a plain word would be part of the sentence.
ODD_PASSWORD = lines(r"""
    log in with password § please
    change the password to §
    the token is §
    pw: §
    § is my password
    §がパスワードです
    Bearer §
    log in with admin / §
    {"auth": "§"}
    pass: §
    key=§
    --key §
    | password | § |
    https://example.com/a?sig=§&se=1
    https://example.com/cb?code=§
    JSESSIONID=§
    mysql -u root -p §
    tool -u admin -p §
    tool --user admin:§
    dev@example.com:§
    パスワード §
    パスワード§でログイン
    パスワードは、§で
    トークンは§です
    パス: §
    비밀번호 §로 로그인
    비번은 §
    토큰은 §
    키는 §입니다
""")

HEXADECIMAL_KEY = lines("""
    key: §
    the key for datadog is §
    use this token with the staging app §
    DD_API=§
    https://bucket.s3.amazonaws.com/a?X-Amz-Signature=§
    curl -u §: localhost
    §-us12
    SK§
    dapi§
    key-§
    newvendor_§
    https://example.com/hooks/§
""")

WEBHOOKS = lines("""
    https://hooks.slack.com/services/T000/B000/§
    hooks.slack.com/triggers/T000/1/§
    https://discord.com/api/webhooks/1000/§
    https://a.webhook.office.com/webhookb2/0f@0f/IncomingWebhook/§/0f
    https://hooks.zapier.com/hooks/catch/1000/§/
    https://maker.ifttt.com/trigger/a/with/key/§
    https://hook.eu1.make.com/§
    https://ntfy.sh/§
""")

PREFIXES = lines("""
    sk-ant-api03-
    sk-proj-
    sk_live_
    whsec_
    ghp_
    github_pat_
    glpat-
    glrt-
    xoxb-1000-
    xapp-1-A000-000-
    sbp_
    sb_secret_
    AIza
    GOCSPX-
    ya29.
    hvs.
    SG.
    gsk_
    xai-
    hf_
    npm_
    dckr_pat_
    tskey-auth-
    AGE-SECRET-KEY-1
    eyJ
    1000000000:AA
    abc8Q~
    unheard_of_
""")

ORDINARY = lines(r"""
    max_token: 4096
    max_tokens=4096 and MAX_TOKEN=128000
    input_tokens: 1234567, token_count=12, token: 512
    git clone git@github.com:owner/repo.git
    ssh -T git@github.com
    git remote add origin ssh://git@gitlab.example.com/a/b.git
    ssh -p 22 deploy@host.example.com
    scp a.txt deploy@host.example.com:/srv
    npm i react@18.2.0 @types/node@latest
    revert 797a0a0 and 082de4e1c9b7a3f5d2e8c4b6a1f0e9d8c7b6a5f4
    fix token refresh in 082de4e1c9b7a3f5d2e8c4b6a1f0e9d8c7b6a5f4
    md5 d41d8cd98f00b204e9800998ecf8427e
    alpine@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    claude --resume 41bd7f89-dd05-52c2-8715-5e399bcdfc5a
    session_id: 41bd7f89-dd05-52c2-8715-5e399bcdfc5a
    Edit: /home/dev/code/shop/src/components/UserProfileSettingsPage2.tsx
    Read: C:\Users\dev\AppData\Local\Programs\Python311\python.exe
    src/auth/token.py:120: error
    pytest tests/test_password.py::test_reset -p no:cacheprovider
    AbstractSingletonProxyFactoryBean and XMLHttpRequestEventTarget
    numpy-2.1.0-cp311-cp311-manylinux2014_x86_64.whl
    claude-sonnet-4-5-20250929
    mkdir -p build && cp -p a b
    docker run -p 80:80 -u 1000:1000 nginx
    docker run --name mysql -p3306:3306 mysql
    docker run -u root:root -v $PWD:/app node
    docker login && mkdir -p out
    mysql -u root -p shop
    mysql -P 3306 -h db
    psql -U app -p 5432 -W
    redis-cli -p 6379 ping
    sshpass -f file ssh -p 22 host
    unzip -p a.zip a.txt
    git push -u origin main
    curl -sS http://localhost:8080/api/v1/users?page=2&sort=name
    curl http://localhost:4873/@scope/name
    curl -u "$USER:$TOKEN" localhost
    curl -H "Authorization: Bearer $TOKEN" localhost
    echo $PWD; PWD=/home/dev; pwd
    DB_PASSWORD=${DB_PASSWORD} TOKEN=$(cat token.txt)
    token: ${{ secrets.GITHUB_TOKEN }}
    --password-stdin --token-file token.txt --key server.key
    add a --token option
    grep -rn "password=" src
    password = os.environ["DB_PASSWORD"]
    token = get_token()
    def login(password: str, token: Optional[str] = None)
    sorted(rows, key=len)
    primary_key=True, sort_key: name, key: value
    PASSWORD_MIN_LENGTH=12 TOKEN_URL=https://example.com/token
    npm_config_registry_url and hf_hub_download and sk-learn-style-estimators
    fix the password reset page
    feat(auth): add api-key middleware
    Unexpected token: punc
    the password is wrong, and the token is expired
    the password is stored in plain text
    a password must have 12 characters
    hash the password with argon2id
    Explain basic authentication and bearer tokens
    first pass: rename things. pass: 12, fail: 0
    --- PASS: TestLogin
    exit code: 127, status code=404
    author: Kim, keyboard: us, bypass=cache
    https://github.com/owner/webhooks/issues/123
    パスワードをリセットする画面を直して
    パスワードは8文字以上にして
    パスワードはbcryptでハッシュ化して
    トークン数: 4096、トークンは100万まで
    パス: src/main.py のキーワード: login
    비밀번호 재설정 페이지를 고쳐 줘
    비밀번호는 8자 이상이어야 합니다
    토큰 수: 4096, 암호화: AES256
""")
