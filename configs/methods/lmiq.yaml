# The 135 statements of LMIQ (Rosenman, Wolf and Hendler, 2024). The wording is this project's own, and model-written.
# They are features for a regression, and no validated instrument.
instruction: >-
  Take the part of the client as they are at the current session. Say how far that person would agree with each
  statement. Where the record is silent, give the answer that best fits the person.
options: [1 (strongly disagree), 2 (disagree), 3 (neither agree nor disagree), 4 (agree), 5 (strongly agree)]
questions:
  agoraphobia:
    - I stay away from places that would be hard to leave quickly.
    - Crowds make me want to escape.
    - I need someone with me to go far from home.
    - Buses and trains frighten me.
    - There are days when fear keeps me indoors.
  adhd:
    - I start many things and finish few.
    - I keep mislaying things that I need.
    - Sitting through a long meeting is hard for me.
    - I speak or act before I have thought.
    - Any small noise pulls me away from a task.
  body_image:
    - I spend a long time thinking about flaws in my looks.
    - I check mirrors again and again, or avoid them altogether.
    - I dress to hide parts of my body.
    - I measure my appearance against everyone I meet.
    - How I look has kept me from going out.
  borderline_traits:
    - I would do almost anything to keep someone from leaving me.
    - I go from adoring people to despising them.
    - My sense of who I am keeps shifting.
    - My emotions swing sharply within a single day.
    - I feel hollow inside much of the time.
  delusions:
    - Someone is secretly working to harm me.
    - Broadcasts and signs carry messages meant for me.
    - An outside force steers my thoughts.
    - I have powers that other people lack.
    - I am sure of things that everyone around me says are untrue.
  generalised_anxiety:
    - When one worry ends, another takes its place.
    - I cannot switch my worrying off.
    - My muscles are tight for most of the day.
    - I expect ordinary things to go wrong.
    - I find it hard to unwind even when nothing is pressing.
  mania:
    - I have spells of feeling unstoppable.
    - At times I barely sleep and still brim with energy.
    - My ideas come faster than I can say them.
    - In high spirits I spend money or take risks that I later regret.
    - People tell me that I am talking too fast to follow.
  major_depression:
    - A heaviness stays with me from morning to night.
    - Things that I used to love leave me cold.
    - Getting out of bed takes all that I have.
    - I cannot picture things getting better.
    - I have been pulling away from the people I care about.
  ocd:
    - Unwanted thoughts keep forcing their way into my mind.
    - I go back to check things that I know I have done.
    - I wash or clean far more than others do.
    - I cannot rest until things are arranged just so.
    - I repeat small rituals to keep bad things from happening.
  panic:
    - Terror sometimes hits me out of nowhere.
    - I have attacks in which my heart pounds and I cannot get air.
    - I live in dread of the next attack.
    - In a wave of fear I feel that I am losing control.
    - I have changed my routines to avoid setting off panic.
  persistent_depression:
    - I have felt low for years rather than weeks.
    - Gloom feels like part of my character.
    - My good spells never last long.
    - I get through my duties without ever feeling well.
    - I can hardly recall a time when I was content.
  ptsd:
    - Something terrible that happened still governs my life.
    - I arrange my days around not being reminded of it.
    - I have not felt safe since a certain event.
    - My past breaks into the present without warning.
    - A frightening experience changed how I see people.
  social_phobia:
    - I am afraid of being judged when I speak.
    - I turn down invitations out of nervousness.
    - Being the centre of attention is unbearable to me.
    - I replay conversations, looking for my blunders.
    - Meeting strangers makes me blush, sweat or shake.
  substance_use:
    - I use alcohol or drugs to get through hard feelings.
    - I often drink or use more than I meant to.
    - I have tried to cut down on a substance and failed.
    - People close to me worry about my drinking or drug use.
    - Drink or drugs have got in the way of my duties.
  openness:
    - New ideas excite me.
    - I have a lively imagination.
    - Art, music or nature can move me deeply.
    - I like trying unfamiliar things.
    - I enjoy puzzling over big questions.
  conscientiousness:
    - I do what I said I would do.
    - I keep my things in order.
    - I plan ahead.
    - I stay with a dull task until it is done.
    - I take care over details.
  extraversion:
    - Company gives me energy.
    - I am usually the one to start a conversation.
    - I like lively gatherings.
    - I readily take the lead in a group.
    - I make friends quickly.
  agreeableness:
    - I assume that people mean well.
    - I go out of my way to help.
    - I forgive easily.
    - I would rather give ground than quarrel.
    - Other people's troubles touch me.
  neuroticism:
    - Small setbacks upset me for a long time.
    - I am easily stressed.
    - I often doubt myself.
    - Little things irritate me.
    - My mood is easily knocked off balance.
  family:
    - I can count on my family.
    - There is a lot of conflict among my relatives.
    - I felt loved as a child.
    - Mental health problems run in my family.
    - My family expects more of me than I can give.
  trauma:
    - I have been through an event in which I feared for my life.
    - Someone I depended on mistreated me.
    - I have lost someone close in a sudden or shocking way.
    - I have seen another person badly hurt.
    - There are parts of my past that I cannot talk about.
  resilience:
    - I find my feet again after a blow.
    - I have ways of calming myself that work.
    - I ask for help when I need it.
    - Hard times have taught me something useful.
    - I trust myself to handle what comes.
  phq8:
    - In the last two weeks I have had little interest or pleasure in doing things.
    - In the last two weeks I have felt down, depressed or hopeless.
    - In the last two weeks I have slept badly, or too much.
    - In the last two weeks I have felt tired or short of energy.
    - In the last two weeks I have had a poor appetite, or have overeaten.
    - In the last two weeks I have felt bad about myself, or like a failure.
    - In the last two weeks I have had trouble concentrating.
    - In the last two weeks I have been noticeably slow, or noticeably restless.
  post_traumatic_symptoms:
    - Memories of a distressing event come to me unbidden.
    - I have bad dreams about something that happened to me.
    - At moments it is as though the event were happening again.
    - Reminders of it upset me badly.
    - My body reacts to reminders with sweating or a racing heart.
    - I push away thoughts and talk of what happened.
    - I steer clear of people and places that bring it back.
    - Parts of the event are blank in my memory.
    - Since then, my pastimes have lost their appeal.
    - I feel walled off from other people.
    - I am numb, even towards those I love.
    - I do not expect to have much of a future.
    - I lie awake, or wake through the night.
    - My temper flares over nothing.
    - I cannot hold my mind on one thing.
    - I am always scanning for danger.
    - Sudden sounds make me jump.
