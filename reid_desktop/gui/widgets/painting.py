"""Pictures and marks, painted alike in tiles, lists and the large view."""

from functools import lru_cache

from PySide6.QtCore import QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QIcon,
    QPainter,
    QPixmap,
    QPixmapCache,
    QStaticText,
)

from reid_desktop.gui.captions import Mark
from reid_desktop.gui.theme import colours, icon

SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def fitted(size: QSize, room: QRect) -> QRectF:
    """The largest rectangle of this shape in the middle of `room`."""
    rect = QRectF(room)
    rect.setSize(QSizeF(size).scaled(rect.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(QRectF(room).center())
    return rect


def paint_picture(painter: QPainter, room: QRect, picture: QPixmap | None) -> None:
    """The whole picture, undistorted. None is still loading, and null has no image."""
    painter.fillRect(room, colours.sunken)
    if picture is None:
        return
    if picture.isNull():
        paint_no_image(painter, room)
        return
    shown = scaled(picture, room.size(), painter.device().devicePixelRatioF())
    painter.drawPixmap(fitted(picture.size(), room).topLeft().toPoint(), shown)


def paint_no_image(painter: QPainter, room: QRect) -> None:
    side = min(32, room.width() * 2 // 3)
    rect = QRect(0, 0, side, side)
    rect.moveCenter(room.center())
    paint_icon(painter, rect, icon("image-off-outline", "disabled"))


def paint_mark(painter: QPainter, rect: QRect, mark: Mark) -> None:
    paint_rounded(painter, rect, getattr(colours, mark.colour), rect.height() / 2)
    inset = rect.height() // 6
    paint_icon(painter, rect.adjusted(inset, inset, -inset, -inset), icon(mark.icon, "on_accent"))


def paint_icon(painter: QPainter, rect: QRect, drawing: QIcon) -> None:
    """From a cached pixmap, since drawing an icon's glyph takes longer than the rest of a tile."""
    ratio = painter.device().devicePixelRatioF()
    name, pixmap = f"icon {drawing.cacheKey()} {rect.width()} {ratio}", QPixmap()
    if not QPixmapCache.find(name, pixmap):
        pixmap = drawing.pixmap(rect.size(), ratio)
        QPixmapCache.insert(name, pixmap)
    painter.drawPixmap(rect, pixmap)


def paint_rounded(painter: QPainter, rect: QRect, colour: QColor, radius: float = 6) -> None:
    painter.setRenderHints(SMOOTH)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(rect, radius, radius)


def paint_line(painter: QPainter, rect: QRect, text: str, colour: QColor) -> None:
    line = laid_out(text, painter.font(), rect.width())
    painter.setPen(colour)
    painter.drawStaticText(
        rect.x(), rect.y() + int(rect.height() - line.size().height()) // 2, line
    )


@lru_cache(2048)
def laid_out(text: str, font: QFont, width: int) -> QStaticText:
    """One line, shortened to the width. Laying text out takes longer than painting it."""
    one_line = " ".join(text.splitlines())
    line = QStaticText(QFontMetrics(font).elidedText(one_line, Qt.TextElideMode.ElideMiddle, width))
    line.setTextFormat(Qt.TextFormat.PlainText)
    line.prepare(font=font)
    return line


def scaled(picture: QPixmap, room: QSize, ratio: float) -> QPixmap:
    name, small = f"{picture.cacheKey()} {room.width()} {room.height()} {ratio}", QPixmap()
    if not QPixmapCache.find(name, small):
        small = picture.scaled(
            room * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        small.setDevicePixelRatio(ratio)
        QPixmapCache.insert(name, small)
    return small
