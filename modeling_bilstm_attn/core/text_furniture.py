"""The shapes of what newsrooms put around a story: datelines, bylines, captions and sign-offs."""

import re

_HAN = r"[\u4e00-\u9fff]"
_DATE = r"(?:\d{4}年)?(?:\d{1,2}月)?\d{1,2}日"
_FULL_DATE = r"(?:\d{4}年)?\d{1,2}月\d{1,2}日"
_HOUR = r"(?:凌晨|早间|上午|午间|中午|下午|晚间?)?"
_NAME = r"(?:腾讯|(?![据讯])[\u4e00-\u9fffA-Za-z])"
_DESK = r"(?:体育|娱乐|科技|财经|新闻|房产|教育|汽车|军事)"
_MEDIUM = rf"(?:{_DESK}|网站|在线|客户端|之家|[网社报吧刊台])"
_OUTLET = rf"{_NAME}{{0,10}}?{_MEDIUM}"
# Whoever is quoted as the source of a claim is part of the story.
_BODY = r"(?:[部委局厅院府办会司军署]|官网|官方|银行|央行)"
_UNQUOTED = rf"(?![^，。]{{0,14}}?(?:据|援引|来自|综合|{_BODY})[^，。]{{0,20}}?(?:消息|报道))"
# Written for text without spaces, so that spacing cannot change what it matches.
DATELINE = re.compile(
    rf"(?:来源[:：])?据?{_OUTLET}(?:{_NAME}{{0,8}}?{_DATE}[电讯]|快?讯)"
    rf"|{_OUTLET}{_NAME}{{0,8}}?{_DATE}消息(?=[:：(（])"
    rf"|{_NAME}{{1,6}}?{_DESK}{_DATE}报道"
    rf"|{_NAME}{{1,6}}?(?:{_DESK}|之家){_FULL_DATE}消息"
    rf"|{_NAME}{{1,6}}?(?:网|客户端)消息(?=[:：(（])"
    rf"|(?:北京时间)?{_DATE}(?:凌晨|上午|下午|晚间?)?讯|据?新华社电(?![影视话信力])"
)

_NO_CLAIM = r"(?![，,称说了的]|中[，称说指提]|指出|显示|援引|透露)"
_ANYONE = r"[\u4e00-\u9fffA-Za-z0-9·.-]"
_NOT_A_WORD = r"(?<![腾通资喜闻审视电简音传和聆时影警死])"  # before 讯
_ROLE = r"(?:记者|通讯员|实习生|特派员|撰稿人|评论员)"
_NO_VERB = r"(?!从|在|获悉|了解|采访|调查|发现|注意|看到|来到|走访|近日|日前|[今昨][天日]|的)"
_PEOPLE = rf"(?:{_NO_VERB}[\u4e00-\u9fff·、/])"
_LABEL = (
    r"(?:(?:责任|值班|执行|本文|文章|图片|稿件|资料|内容|信息|发布|更新)?"
    r"(?:来源|编辑|作者|撰文|摄影|摄像|编译|供稿|审核|校对|监制|责编|主编|策划|转自)|(?<![\u4e00-\u9fff])(?:图?文|图))[:：/／|｜丨]"
)
_OLD_TITLE = r"(?:本文)?原(?:标题|题)[为是]?[:：《]"
_INSIDE = r"[^()（）【】\[\]\n]"
_OPEN, _CLOSE = r"[(（【\[]", r"[)）】\]]"
_BULLET = r"[□■◆◇●○◎⊙▲△▼↑*·]?"
_TIME = r"\d{4}[-/年.]\d\d?[-/月.]\d\d?日? ?\d\d?:\d\d(?::\d\d)?"
_PHOTO = r"(?:资料(?:图片?|照片)|图片说明|图说|示意图|[上下左右题配]图)(?:[:：。]|$)|[上下左右]?图为"
_SHOT = r"(?<![拍震统])摄(?![影像氏取入制于录政])"

# At the start of any paragraph, without its spaces.
OPENING = re.compile(
    rf"{_BULLET}(?!据[^，。]{{2,20}}[电讯][，,称]|{_NAME}{{1,8}}{_BODY}网?站?{_DATE}消息)(?:{DATELINE.pattern}"
    rf"|{_ANYONE}{{2,16}}?{_FULL_DATE}(?:讯|{_DESK}?专电|电(?=[，,:：(（]))"
    rf"|《{_NAME}{{2,10}}》(?:{_DATE})?[讯电](?=[，(（])"
    rf"|{_OUTLET}{_NAME}{{2,3}}{_NOT_A_WORD}讯|本报电(?![影视话信力])"
    rf"|[^\n]{{0,100}}?(?:供图|{_SHOT})(?={_OUTLET}{_NAME}{{0,6}}{_FULL_DATE}[电讯])"
    rf"|{_UNQUOTED}(?:{_ANYONE}{{0,12}}?{_FULL_DATE}{_HOUR}消息(?=[，,:：(（])"
    rf"|(?:{_OUTLET}{_NAME}{{0,4}}?)?{_FULL_DATE}{_HOUR}消息(?![面人传]){_NO_CLAIM}|{_OUTLET}{_FULL_DATE}报道{_NO_CLAIM})"
    rf"|(?:{_OUTLET}|{_NAME}{{2,4}}\+)?(?:特约|特派|见习|实习|首席|全媒体|驻{_HAN}{{1,6}})?"
    rf"{_ROLE}(?:{_PEOPLE}|，{_ROLE}){{2,20}}?"
    rf"(?:(?:{_DATE})?报道{_NO_CLAIM}|(?=(?:近日|日前|{_FULL_DATE})，))"
    rf"|本[报台网刊](?:{_ROLE}{_PEOPLE}{{2,12}}?报道|消息|综合消息)(?![称说])"
    rf"|{_ANYONE}{{2,10}}?{_NOT_A_WORD}讯(?:——|(?=[:：(（]|{_ROLE}))"
    rf"|(?:{_PHOTO})[^\n]{{0,100}}?{_SHOT}|(?:{_PHOTO})[^。]{{0,60}}。|{_TIME}(?={_LABEL}))[:：,，]?"
)
# Cheap to look for, and no opening lacks it.
OPENING_HINT = re.compile("[讯图]|日[电专]|社电|消息|报道|记者|[讯派论]员|实习生|撰稿|照片|来源")
# Only where the story starts, or after a dateline: elsewhere brackets hold the story's own words.
TAG = re.compile(
    rf"{_BULLET}(?:[(（]{_HAN}[^()（）。]{{1,30}}[)）]|[【\[][^【】\[\]。]{{1,60}}[】\]](?!公告|表示|宣布|称|的)"
    r"|(?:快讯|简讯|独家|导读|导语|摘要|核心提示|内容提要)[:：|｜丨]|(?<=[□■◆◇●◎⊙]))[:：,，]?"
)
# Where only a space shows that it has ended, the text is read with its spaces.
SPACED_OPENING = re.compile(
    rf"{_BULLET} ?(?:(?:(?:{_OUTLET})?(?:特约|见习|实习|首席|每经)?{_ROLE}[ /:：]|{_LABEL} ?)"
    rf"{_NO_VERB}{_HAN}{{2,4}}(?: {_HAN}{{2,3}}){{0,3}} (?!报道|{_HAN}{{2,4}}报道)"
    rf"|{_OUTLET}{_ROLE} ?{_NO_VERB}{_HAN}{{2,3}} (?![^，。]{{0,12}}报道)"
    rf"|(?:{_TIME} )?来源[:：] ?[^ ，。]{{2,15}} |{_OLD_TITLE}[^。]{{4,50}}? (?=[^ ]{{0,40}}[，。])"
    rf"|{_NAME}{{2,10}}?{_NOT_A_WORD}讯 |{_UNQUOTED}{_ANYONE}{{2,12}}?{_FULL_DATE}(?:电|讯|消息) "
    rf"|[^\n]{{0,100}}?(?:{_ROLE}[^，。]{{2,12}}|[ 。]{_HAN}{{2,3}}[ /]?){_SHOT} "
    rf"|[^。]{{4,60}}? (?=(?:{_OUTLET}|{_HAN}{{2,4}}(?=讯 ?[(（记]))快?{_NOT_A_WORD}讯"
    rf"|{_OUTLET}{_NAME}{{0,6}}{_FULL_DATE}(?:电|讯|消息，)))"
)
SPACED_HINT = re.compile("[讯摄]|日电|消息|记者|来源|原标?题|[者文辑图][:：/／|｜丨]|实习生|[派论]员")

# Anywhere.
BRACKETED_CREDIT = re.compile(
    rf"{_OPEN} ?(?:完|{_INSIDE}{{2,14}}(?:综合[讯电]|日电)|(?:{_LABEL}"
    rf"|{_OLD_TITLE}|(?:责任编辑|责编|编辑) |资料图|相关报道见)[^()（）【】\[\]]{{0,80}}"
    rf"|(?!据){_INSIDE}{{0,16}}?(?:记者|通讯员)(?![会注])[^()（）【】\[\]\n，。]{{2,30}}) ?{_CLOSE}"
)
CAPTION_SENTENCE = re.compile(r"图为(?<=。图为)[^。\n]{2,80}。")
# A whole paragraph, or what follows its last sentence.
CREDIT = re.compile(
    rf"{_BULLET}(?:{_LABEL}|{_OLD_TITLE}|(?:发布|更新)?(?:时间|日期)[:：]\d{{4}}[-/]|{_TIME}|{_PHOTO}|https?://|www\.)"
    rf"|[^，,。]{{0,30}}?(?:{_ROLE}(?!会|节|{_PEOPLE}{{0,9}}[:：].{{9}})|{_LABEL}|供图|供稿|截图)[^，。]{{0,30}}$(?<![:：])"
    rf"|[^，。]{{0,20}}(?:{_SHOT}|/[文图]|资料图片?)(?:{_OPEN}{_INSIDE}{{0,12}}{_CLOSE})?$"
)
BRACKETS = re.compile(rf"(?:{_OPEN}{_INSIDE}{{0,30}}{_CLOSE})+$")
PHOTO_CREDIT = re.compile(rf"(?:{_SHOT}|供图|/图|截图|资料图片?|图片来源[:：].{{1,20}})(?:{BRACKETS.pattern}|$)")
NOTICE = re.compile(
    r"[【\[]?(?:(?:免责|版权|特别|郑重)声明[:：】\]]|声明[:：]本[文网站]|版权所有|未经.{0,12}(?:授权|许可).{0,8}转载"
    r"|本文(?:来源|来自|转自|转载|首发|仅代表)|如有侵权"
    r"|(?:点击|扫码|扫描|长按).{0,12}(?:查看|进入|关注|阅读|下载|二维码)[^。]{0,20}。?$|特别说明：.{0,60}仅供参考"
    r"|欢迎(?:关注|发表评论|订阅)|更多.{0,16}(?:请(?:关注|访问|点击|登录|下载)|尽在)|(?:阅读全文|阅读原文|我要评论|返回.{2,4}，查看更多)$"
    r"|已有.{1,9}条评论|(?:相关|延伸|推荐)(?:阅读|报道|新闻|链接)[:：】\]]?$)"
)
