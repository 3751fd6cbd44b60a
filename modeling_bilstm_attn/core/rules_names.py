"""Finds the people and teams that a text names, by list, by spelling and by jieba's tagger."""

import re
from collections.abc import Iterator

import rjieba

_TEAMS = """
曼联 曼城 切尔西 阿森纳 利物浦 热刺 纽卡 埃弗顿 维拉 西汉姆 莱斯特 狼队 布莱顿 水晶宫 富勒姆 南安普顿 利兹联 伯恩利
巴萨 皇马 马竞 塞维利亚 瓦伦西亚 皇家社会 黄潜 毕巴 拜仁 多特 莱比锡 勒沃库森 药厂 门兴 沙尔克 法兰克福 狼堡
米兰 国米 尤文 罗马 那不勒斯 拉齐奥 亚特兰大 佛罗伦萨 都灵 巴黎 里昂 马赛 摩纳哥 本菲卡 波尔图 阿贾克斯 利雅得 迈阿密
红魔 蓝军 红军 枪手 蓝月 红黑 蓝黑 斑马军团 三狮 国足 国奥 国青 国乒 国羽 中国队 恒大 国安 申花 上港 海港 鲁能 泰山
苏宁 三镇 亚泰 津门虎 蓉城 建业 富力 权健 广州 深圳 武汉 成都 浙江 河南 河北 山东 大连 沧州 梅州 青岛 天津 上海
广东 辽宁 新疆 广厦 首钢 山西 吉林 福建 江苏 四川 宏远
湖人 快船 勇士 太阳 国王 火箭 马刺 小牛 独行侠 灰熊 鹈鹕 黄蜂 雷霆 掘金 爵士 开拓者 森林狼 凯尔特人 绿军 篮网
尼克斯 76人 猛龙 公牛 骑士 活塞 步行者 雄鹿 热火 魔术 老鹰 奇才 山猫
巴西 阿根廷 法国 德国 西班牙 英格兰 意大利 葡萄牙 荷兰 比利时 克罗地亚 乌拉圭 日本 韩国 朝鲜 沙特 伊朗 伊拉克 澳大利亚
澳洲 美国 英国 俄罗斯 乌克兰 瑞士 瑞典 丹麦 挪威 波兰 捷克 威尔士 苏格兰 墨西哥 加拿大 智利 秘鲁 哥伦比亚 摩洛哥 埃及
越南 泰国 印度 叙利亚 阿曼 冰岛 土耳其 希腊 以色列
"""
_PEOPLE = """
C罗 J罗 大罗 小罗 小贝 苏神 巴神 齐祖 丁丁 魔笛 水爷 法老 鸟叔 渣叔 詹皇 詹姆斯 小皇帝 浓眉 威少 字母哥 小卡 魔兽
科比 乔丹 邓肯 韦德 哈登 库里 欧文 保罗 乔治 姚明 易建联 阿联 周琦 武磊 郑智 林丹 马龙 李娜 朱婷 凯恩 伊布 温格 孔蒂
穆帅 瓜帅 安帅 索帅 波帅 佩帅 范帅 孔帅 滕帅 图帅 里皮 莱万 哈维 鲁尼 姆巴佩 内马尔 本泽马 博格巴 孙兴慜 杜兰特 霍华德
"""
_LISTED = re.compile("|".join(sorted((_TEAMS + _PEOPLE).split(), key=len, reverse=True)))
# Characters that spell foreign names and little else.
_FOREIGN = re.compile(
    "[阿埃艾奥巴贝本彼毕波伯勃博布茨戴丹德迪蒂恩尔菲弗福盖冈戈格圭哈赫亨霍基吉贾杰卡凯坎科克肯库夸奎拉莱兰朗劳勒雷里莉"
    "琳隆卢鲁伦罗洛马玛迈麦曼梅蒙米摩莫默姆穆纳娜奈内尼涅纽努诺欧帕佩皮珀普齐奇乔切萨塞桑瑟森沙什斯苏索塔泰坦特滕图"
    "托瓦维韦温沃乌西希锡谢辛逊雅亚扬耶伊因尤泽扎詹兹佐]{2,}"
)
_SURNAMES = "王李张刘陈杨黄赵吴徐孙郭胡朱郑冯韩董邓曹彭袁潘蒋蔡杜姚宋唐吕魏薛崔廖邱侯邵孟樊傅沈卢丁"
_SURNAME = re.compile(f"(?=([{_SURNAMES}].{{1,2}}))")
_LONGEST = 6


def is_foreign(characters: str) -> bool:
    """Whether three characters read as part of one foreign name."""
    return len(characters) == 3 and bool(_FOREIGN.fullmatch(characters))


def absent_names(text: str, article: str, start: int = 0) -> Iterator[str]:
    """The names in `text` that `article` does not contain, leaving out those that end well before `start`."""
    recent = max(0, start - _LONGEST)
    for name in _LISTED.findall(text, recent) + _FOREIGN.findall(text, recent):
        if name not in article:
            yield name
    # The tagger is slow, so it runs only where a surname opens something that the article lacks.
    if [opening for opening in _SURNAME.findall(text, max(0, start - 3)) if opening not in article]:
        for word, tag in rjieba.tag(text, True):
            if tag.startswith("nr") and word[0] in _SURNAMES and len(word) in (2, 3) and word not in article:
                yield word
